import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;

/** Runs a main class, and at exit prints the bytes that all threads allocated. Needs JDK 21. */
public class Measured {
    public static void main(String[] arguments) throws Exception {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Runtime.getRuntime().addShutdownHook(
            new Thread(() -> System.err.println("allocated " + threads.getTotalThreadAllocatedBytes())));
        Class.forName(arguments[0])
            .getMethod("main", String[].class)
            .invoke(null, (Object) Arrays.copyOfRange(arguments, 1, arguments.length));
    }
}
