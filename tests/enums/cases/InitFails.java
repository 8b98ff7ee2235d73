// The array is shared during the enum's initialization, which then fails.
public class InitFails {
    enum E {
        A,
        B;
        static {
            for (int i = 0; i < 300; i++) count();
            if (count() == 2)
                throw new IllegalStateException();
        }
    }
    static int count() {
        return E.values().length;
    }
    static String attempt() {
        try {
            return "" + count();
        } catch (Throwable t) {
            return t.getClass().getSimpleName() + "@" + t.getStackTrace()[0].getMethodName();
        }
    }
    public static void main(String[] x) {
        System.out.println(attempt() + " " + attempt() + " " + attempt());
    }
}
