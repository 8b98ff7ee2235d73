// Shows that the array is shared at all: from outside the enum, inside it, and through a helper.
public class Allocation {
    private enum E {
        A,
        B,
        C;
        static E at(int i) {
            return values()[i];
        }
    }
    private static int last(E[] all) {
        return all[all.length - 1].ordinal();
    }
    static int work() {
        int sum = E.at(1).ordinal() + last(E.values());
        for (E e : E.values()) sum += e.ordinal();
        return sum;
    }
    public static void main(String[] x) {
        System.out.println(Meter.judge(Allocation::work));
    }
}
