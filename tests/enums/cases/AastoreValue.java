// The array escapes as the VALUE operand of aastore.
import java.util.*;

public class AastoreValue {
    enum E { A, B, C }
    static String show() {
        String s = "";
        for (E e : E.values()) s += e;
        return s;
    }
    public static void main(String[] x) {
        E[][] holder = new E[1][];
        holder[0] = E.values();
        holder[0][0] = E.C;
        System.out.println(show());
    }
}
