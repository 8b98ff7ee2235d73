// Sharing must not keep a plugin's class loader alive.
import java.lang.ref.*;
import java.util.function.*;

public class Unloading {
    public enum E { A, B }
    public static class User implements IntSupplier {
        public int getAsInt() {
            return E.values().length;
        }
    }
    static Reference<?> use() {
        Isolating loader = new Isolating(name -> name.startsWith("Unloading$"), name -> false);
        IntSupplier user = loader.make("Unloading$User");
        for (int i = 0; i < 300; i++) user.getAsInt();
        return new WeakReference<>(loader);
    }
    public static void main(String[] x) throws Exception {
        Reference<?> loader = use();
        for (int i = 0; i < 20 && loader.get() != null; i++) {
            System.gc();
            Thread.sleep(10);
        }
        System.out.println(loader.get() == null ? "unloaded" : "leaked");
    }
}
