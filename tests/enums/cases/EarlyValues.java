// values() called from the enum's constructor throws NPE; later calls must work.
import java.util.*;

public class EarlyValues {
    enum E {
        A,
        B,
        C;
        E() {
            try {
                count();
            } catch (NullPointerException e) {
                early++;
            }
        }
    }
    static int early;
    static int count() {
        return E.values().length;
    }
    public static void main(String[] x) {
        Object first = E.A;
        try {
            System.out.println(early + " " + count());
        } catch (Throwable t) {
            System.out.println(early + " " + t.getClass().getSimpleName());
        }
    }
}
