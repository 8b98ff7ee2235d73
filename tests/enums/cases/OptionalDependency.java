// An enum's method signature names an absent class: reflection on the enum fails, values() does not.
import java.util.*;

public class OptionalDependency {
    static byte[] bytes(String n) throws java.io.IOException {
        try (java.io.InputStream in = ClassLoader.getSystemResourceAsStream(n + ".class")) {
            return in.readAllBytes();
        }
    }
    public static class Absent {}
    public enum E {
        A,
        B,
        C;
        public Absent compat() {
            return null;
        }
    }
    public static class User implements java.util.function.IntSupplier {
        public int getAsInt() {
            return E.values().length;
        }
    }
    static class Hiding extends ClassLoader {
        @Override
        protected Class<?> loadClass(String n, boolean r) throws ClassNotFoundException {
            if (n.equals("OptionalDependency$Absent"))
                throw new ClassNotFoundException(n);
            if (!n.equals("OptionalDependency$E") && !n.equals("OptionalDependency$User"))
                return super.loadClass(n, r);
            Class<?> c = findLoadedClass(n);
            if (c != null)
                return c;
            try {
                byte[] b = bytes(n);
                return defineClass(n, b, 0, b.length);
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(n);
            }
        }
    }
    public static void main(String[] x) throws Exception {
        Object u = new Hiding().loadClass("OptionalDependency$User").getConstructor().newInstance();
        System.out.println(((java.util.function.IntSupplier) u).getAsInt());
    }
}
