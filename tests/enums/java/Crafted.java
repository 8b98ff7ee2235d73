import java.lang.invoke.*;

/** Uses the enums that Crafter changes, and runs the callers that it writes. */
public class Crafted {
    public enum Plain { A, B }
    enum Renamed { A, B }
    enum Counting { A, B }
    enum Locking { A, B }
    enum Exposed { A, B }

    static int calls;

    static void count() {
        calls++;
    }

    static String run(String name) throws Exception {
        try {
            MethodHandle run = MethodHandles.lookup().findStatic(
                Class.forName(name), "run", MethodType.methodType(int.class));
            return Meter.judge(() -> {
                try {
                    return (int) run.invokeExact();
                } catch (Throwable e) {
                    throw new AssertionError(e);
                }
            });
        } catch (ClassFormatError e) {
            return e.getClass().getSimpleName();
        }
    }

    public static void main(String[] callers) throws Exception {
        System.out.println("Renamed\t" + Meter.judge(() -> Renamed.values().length));
        System.out.println("Counting\t" + Meter.judge(() -> Counting.values().length) + " " + calls);
        System.out.println("Locking\t" + Meter.judge(() -> Locking.values().length));
        System.out.println("Exposed\t" + Meter.judge(() -> Exposed.values().length));
        System.out.println("Jdk\t" + Meter.judge(() -> Thread.State.values().length));
        for (String name : callers) System.out.println(name + "\t" + run(name));
    }
}
