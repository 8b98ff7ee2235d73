// Each method's name starts with the reason that its calls must get. Running them all must leave E intact.
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;

public class Verdicts {
    enum E { A, B, C }
    static class Fake {
        static Fake[] values() {
            return new Fake[1];
        }
    }
    static class Leaky extends HashSet<E> {
        Leaky() {
            super(Arrays.asList(E.values()));
        }
        @Override
        public boolean addAll(Collection<? extends E> all) {
            Collections.reverse((List<?>) all);
            return true;
        }
    }
    static boolean yes = true;
    static E[] kept;
    Object field;

    static int sum(long before, E[] all, int i) {
        return i == all.length ? 0 : all[i].ordinal() + again(all, i + 1);
    }
    static int again(E[] all, int i) {
        return sum(0, all, i);
    }
    private int length(double before, Object[] all) {
        return all.length;
    }
    final int finalLength(Object[] all) {
        return all.length;
    }
    int overridable(Object[] all) {
        return all.length;
    }
    static void copy(E[] from, E[] to) {
        to[0] = from[2];
    }
    static void swapThenWrite(E[] a, E[] b, int n) {
        if (n > 0)
            swapThenWrite(b, a, n - 1);
        else
            b[0] = E.C;
    }
    static E[] same(E[] all) {
        return all;
    }
    static native void opaque(E[] all);

    void onlyRead_loop() {
        for (E e : E.values()) field = e;
    }
    void onlyRead_unused() {
        E.values();
    }
    void onlyRead_tests() {
        Object all = E.values();
        field = all != null && all instanceof Enum[] && ((Object[]) all).length > 0;
    }
    void onlyRead_localReused() {
        E[] all = E.values();
        all = new E[all.length];
        all[0] = E.C;
        kept = all;
    }
    void onlyRead_underOtherOperands() {
        E[] other = new E[3];
        other[E.values().length - 1] = E.values()[0];
    }
    void onlyRead_recursiveHelpers() {
        sum(1, E.values(), 0);
    }
    void onlyRead_privateHelper() {
        length(1, E.values());
    }
    void onlyRead_finalHelper() {
        finalLength(E.values());
    }
    void onlyRead_helperWritesTheOther() {
        copy(E.values(), new E[1]);
    }
    void onlyRead_copyIsWritten() {
        E.values().clone()[0] = E.C;
    }
    void onlyRead_listLoop() {
        for (E e : Arrays.asList(E.values())) field = e;
    }

    void written_directly() {
        E.values()[0] = E.C;
    }
    void written_throughAlias() {
        E[] a, b;
        a = b = E.values();
        field = a[0];
        b[0] = E.C;
    }
    void written_afterCast() {
        Object all = E.values();
        ((Object[]) all)[0] = E.C;
    }
    void written_inHandler() {
        E[] all = null;
        try {
            all = E.values();
            Integer.parseInt("x");
            all = null;
        } catch (RuntimeException e) {
            all[0] = E.C;
        }
    }
    void written_inFinally() {
        E[] all = E.values();
        try {
            field = all[9];
        } catch (RuntimeException e) {
            field = e;
        } finally {
            all[0] = E.C;
        }
    }
    void written_inSwitch() {
        E[] all = E.values();
        switch (all.length) {
            case 1:
            case 2:
                break;
            case 3:
                all[0] = E.C;
        }
    }
    void written_inSparseSwitch() {
        E[] all = E.values();
        switch (all.length) {
            case -9000:
            case 9000:
                break;
            default:
                all[0] = E.C;
        }
    }
    void written_onThirdTrip() {
        E[] a = new E[1], b = a, c = E.values();
        for (int i = 0; i < 3; i++) {
            a[0] = E.C;
            a = b;
            b = c;
        }
    }
    void written_withValueKept() {
        field = E.values()[0] = E.C;
    }
    void written_byHelper() {
        copy(new E[3], E.values());
    }
    void written_byRecursion() {
        swapThenWrite(E.values(), new E[1], 3);
    }
    void written_afterNullCheck() {
        Objects.requireNonNull(E.values())[0] = E.C;
    }

    void stored_inStatic() {
        kept = E.values();
    }
    void stored_inField() {
        field = E.values();
    }
    void stored_asElement() {
        field = new Object[] {E.values()};
    }
    void stored_asList() {
        field = Arrays.asList(E.values());
    }
    Object returned_directly() {
        return E.values();
    }
    void returned_byHelper() {
        same(E.values())[0] = E.C;
    }
    void captured_byLambda() {
        E[] all = E.values();
        field = (IntSupplier) () -> all.length;
    }
    void locked_block() {
        synchronized (E.values()) {
            field = null;
        }
    }
    void compared_withOther() {
        field = E.values() != kept;
    }

    void passed_toSort() {
        Arrays.sort(E.values(), Comparator.reverseOrder());
    }
    void passed_toFill() {
        Arrays.fill(E.values(), E.C);
    }
    void passed_asCopyTarget() {
        System.arraycopy(new E[3], 0, E.values(), 0, 3);
    }
    void passed_asToArrayTarget() {
        Collections.singleton(E.C).toArray(E.values());
    }
    void passed_toReflectiveSet() {
        Array.set(E.values(), 0, E.C);
    }
    void passed_toHashCode() {
        field = E.values().hashCode();
    }
    void passed_toEquals() {
        field = E.values().equals(kept);
    }
    void passed_asOneElement() {
        field = Collections.singletonList(E.values());
    }
    void passed_toOverridable() {
        overridable(E.values());
    }
    void passed_toNative() {
        if (!yes)
            opaque(E.values());
    }
    void passed_listSet() {
        Arrays.asList(E.values()).set(0, E.C);
    }
    void passed_listIterator() {
        ListIterator<E> it = Arrays.asList(E.values()).listIterator();
        it.next();
        it.set(E.C);
    }
    void passed_subList() {
        Arrays.asList(E.values()).subList(0, 1).set(0, E.C);
    }
    void passed_toSerializableView() {
        field = Collections.unmodifiableList(Arrays.asList(E.values()));
    }
    void notAnEnum_nested() {
        field = Fake.values().length;
    }

    public static void main(String[] x) throws Exception {
        for (int i = 0; i < 15; i++) {
            new Leaky();
            for (Method method : Verdicts.class.getDeclaredMethods()) {
                if (!method.getName().matches("[a-zA-Z]+_\\w+"))
                    continue;
                Object result = method.invoke(new Verdicts());
                for (Object leaked : new Object[] {result, kept})
                    if (leaked != null)
                        ((Object[]) leaked)[0] = E.C;
            }
        }
        System.out.println(Arrays.toString(E.values()));
    }
}
