// A private look-alike throws: the exception must arrive unwrapped.
import java.util.*;

public class LookAlikeThrows {
    private static class T {
        private static T[] values() {
            throw new IllegalStateException();
        }
    }
    public static void main(String[] x) {
        try {
            System.out.println(T.values().length);
        } catch (Throwable t) {
            System.out.println(t.getClass().getSimpleName());
        }
    }
}
