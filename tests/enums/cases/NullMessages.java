// From JDK 15 on, a NullPointerException quotes the call of values() in the expression that was null.
public class NullMessages {
    enum E {
        A;
        String label;
        int[][] table = new int[1][];
        int index;
    }
    static Object[] slots = new Object[1];
    static int zero, sink;

    static void quoted_field() {
        sink = E.values()[0].label.length();
    }
    static void quoted_afterABranch() {
        sink = E.values()[zero == 0 ? 0 : 1].label.indexOf(zero > 0 ? "a" : "b");
    }
    static void quoted_elementOfAField() {
        E.values()[0].table[0][0] = 1;
    }
    static void quoted_asAnIndex() {
        sink = slots[E.values()[0].index].hashCode();
    }
    static void quoted_besideALocal() {
        E[] all;
        sink = (all = E.values())[0].label.length() + all.length;
    }
    static void onlyRead_endsInALocalOrANumber() {
        String label = E.values()[0].label;
        sink = E.values()[0].index + E.values()[0].name().length() + label.length();
    }

    public static void main(String[] x) {
        Runnable[] all = {NullMessages::quoted_field, NullMessages::quoted_afterABranch,
            NullMessages::quoted_elementOfAField, NullMessages::quoted_asAnIndex,
            NullMessages::quoted_besideALocal};
        int right = 0;
        for (Runnable failing : all) {
            try {
                failing.run();
            } catch (NullPointerException e) {
                right += e.getMessage() == null || e.getMessage().contains("E.values()[") ? 1 : 0;
            }
        }
        System.out.println(right + " of " + all.length);
    }
}
