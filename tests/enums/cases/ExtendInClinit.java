// $VALUES is replaced at the tail of <clinit> (as a Mixin injection does), after a helper has read it.
import java.util.*;

public class ExtendInClinit {
    enum E {
        A,
        B,
        C;
        static final String SEEN = show();
        static {
            try {
                append(A);
            } catch (Exception e) {
                throw new Error(e);
            }
        }
    }
    static String show() {
        String s = "";
        for (E e : E.values()) s += e;
        return s;
    }
    static sun.misc.Unsafe unsafe() throws Exception {
        java.lang.reflect.Field f = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        f.setAccessible(true);
        return (sun.misc.Unsafe) f.get(null);
    }
    static void append(E extra) throws Exception {
        java.lang.reflect.Field f = E.class.getDeclaredField("$VALUES");
        f.setAccessible(true);
        E[] old = (E[]) f.get(null), grown = Arrays.copyOf(old, old.length + 1);
        grown[old.length] = extra;
        sun.misc.Unsafe u = unsafe();
        u.putObjectVolatile(u.staticFieldBase(f), u.staticFieldOffset(f), grown);
    }
    public static void main(String[] x) {
        System.out.println(E.SEEN + " " + show());
    }
}
