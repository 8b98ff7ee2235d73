// Nothing in the caller says that this top-level class is no enum, and its values() is a plain copy.
class Counted {
    private static Counted[] all = new Counted[1];
    static Counted[] values() {
        return all.clone();
    }
    static void set(Counted first) {
        all[0] = first;
    }
}

public class HiddenLookAlike {
    static boolean sawSnapshot() {
        Counted.set(null);
        Counted[] before = Counted.values();
        Counted.set(new Counted());
        return before[0] == null;
    }
    public static void main(String[] x) {
        int snapshots = 0;
        for (int i = 0; i < 300; i++) snapshots += sawSnapshot() ? 1 : 0;
        System.out.println(snapshots);
    }
}
