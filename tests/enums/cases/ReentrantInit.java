// Common idiom: the enum's static block calls a helper that loops over values().
import java.util.*;

public class ReentrantInit {
    enum E {
        A,
        B,
        C;
        static final Map<String, E> BY_NAME = index();
        static Map<String, E> index() {
            Map<String, E> m = new TreeMap<>();
            for (E e : values()) m.put(e.name(), e);
            return m;
        }
    }
    public static void main(String[] x) {
        System.out.println(E.values().length + " " + E.BY_NAME.keySet());
    }
}
