// A holder with its own <clinit> adds a second init lock, taken in opposite orders.
import java.util.*;

public class InitDeadlock {
    static final java.util.concurrent.CountDownLatch inside = new java.util.concurrent.CountDownLatch(1);
    enum E {
        A,
        B,
        C;
        static final int N;
        static {
            inside.countDown();
            pause();
            N = count();
        }
    }
    static void pause() {
        try {
            Thread.sleep(400);
        } catch (InterruptedException e) {
            throw new Error(e);
        }
    }
    static int count() {
        return E.values().length;
    }
    static Thread start(Runnable r) {
        Thread t = new Thread(r);
        t.setDaemon(true);
        t.start();
        return t;
    }
    public static void main(String[] x) throws Exception {
        Thread a = start(() -> E.A.name());
        inside.await();
        Thread b = start(() -> count());
        a.join(3000);
        b.join(500);
        System.out.println(a.isAlive() || b.isAlive() ? "deadlock" : "done");
    }
}
