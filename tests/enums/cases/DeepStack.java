// Sharing is due to start with the stack nearly full. The JDK's method handles must work afterwards.
import java.util.function.*;

public class DeepStack {
    enum E { A, B }
    static int total;
    static void dive() {
        try {
            dive();
        } catch (StackOverflowError full) {
            total += E.values().length;
            return;
        }
        total += E.values().length;
    }
    public static void main(String[] x) {
        E.A.name();
        dive();
        IntSupplier lambda = () -> E.values().length;
        System.out.println(lambda.getAsInt());
    }
}
