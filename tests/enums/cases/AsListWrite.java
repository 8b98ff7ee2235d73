// Arrays.asList is a writable view: it must NOT be on a read-only list.
import java.util.*;

public class AsListWrite {
    enum E { A, B, C }
    static String show() {
        String s = "";
        for (E e : E.values()) s += e;
        return s;
    }
    public static void main(String[] x) {
        Collections.reverse(Arrays.asList(E.values()));
        System.out.println(show());
    }
}
