// Each loader has its own enum of the same name. Some take the generated class from their parent.
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.*;

public class ManyLoaders {
    public enum E { A, B }
    public static class User implements BooleanSupplier {
        public boolean getAsBoolean() {
            return E.values()[1] == E.B;
        }
    }
    public static void main(String[] x) throws Exception {
        Predicate<String> all = name -> name.startsWith("ManyLoaders$");
        Isolating[] loaders = {new Isolating(all, name -> false), new Isolating(all, name -> false),
            new Isolating(name -> name.matches("ManyLoaders.(E|User)"), name -> false),
            new Isolating(name -> false, name -> false)};
        AtomicInteger right = new AtomicInteger();
        Thread[] threads = new Thread[16];
        for (int t = 0; t < threads.length; t++) {
            Isolating loader = loaders[3 - t % 4];
            threads[t] = new Thread(() -> {
                BooleanSupplier user = loader.make("ManyLoaders$User");
                for (int i = 0; i < 1000; i++) right.addAndGet(user.getAsBoolean() ? 1 : 0);
            });
            threads[t].start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(right);
    }
}
