// A class that is not an enum has static T[] values(), with side effects.
import java.util.*;

public class LookAlike {
    private static class T {
        static int n;
        private static T[] values() {
            return new T[++n];
        }
    }
    static int size() {
        return T.values().length;
    }
    public static void main(String[] x) {
        System.out.println(size() + " " + size());
    }
}
