// Two calls must return different objects (if_acmp).
import java.util.*;

public class Identity {
    enum E { A, B, C }
    public static void main(String[] x) {
        System.out.println(E.values() == E.values());
    }
}
