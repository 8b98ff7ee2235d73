// The array is shared during the enum's initialization, and another thread must still wait for its end.
public class InitBlocks {
    static volatile boolean finished, sawFinished;
    static final Thread other = new Thread(() -> sawFinished = count() == 2 && finished);
    enum E {
        A,
        B;
        static {
            for (int i = 0; i < 300; i++) count();
            other.start();
            try {
                other.join(200);
            } catch (InterruptedException e) {
                throw new Error(e);
            }
            finished = true;
        }
    }
    static int count() {
        return E.values().length;
    }
    public static void main(String[] x) throws Exception {
        count();
        other.join();
        System.out.println(sawFinished);
    }
}
