// Arrays.stream and its variants never write or leak the array: safe to cache.
import java.util.*;

public class Streams {
    enum E { A, B, C }
    static String show() {
        String s = "";
        for (E e : E.values()) s += e;
        return s;
    }
    public static void main(String[] x) {
        Arrays.stream(E.values()).toArray()[0] = E.C;
        Arrays.stream(E.values()).parallel().toArray(E[] ::new)[0] = E.C;
        Arrays.stream(E.values(), 0, 3).sorted(Comparator.reverseOrder()).toList();
        Arrays.stream(E.values()).parallel().sorted(Comparator.reverseOrder()).toArray();
        System.out.println(show());
    }
}
