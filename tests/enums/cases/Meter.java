import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.IntSupplier;

/** Tells whether some work allocates, in too few calls for the JIT to remove an allocation. */
public class Meter {
    public static String judge(IntSupplier work) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long id = Thread.currentThread().getId(), bytes = 0;
        int result = 0;
        for (int round = 0; round < 2; round++) {
            long before = threads.getThreadAllocatedBytes(id);
            for (int i = 0; i < 1000; i++) result = work.getAsInt();
            bytes = threads.getThreadAllocatedBytes(id) - before;
        }
        return result + (bytes < 4000 ? " shared" : " copied");
    }
}
