// Each JDK method on the read-only list is given the array, and whatever it returns is then attacked.
import java.lang.reflect.Array;
import java.util.*;
import java.util.stream.*;

public class Harmless {
    enum E { A, B, C }
    @SuppressWarnings("unchecked")
    static void attack(Object result) {
        try {
            if (result instanceof Object[])
                ((Object[]) result)[0] = E.C;
            if (result instanceof Stream)
                attack(((Stream<?>) result).parallel().toArray());
            if (result instanceof Spliterator)
                attack(StreamSupport.stream((Spliterator<?>) result, true));
            if (result instanceof Collection)
                attack(((Collection<?>) result).toArray());
            if (result instanceof List)
                ((List<Object>) result).set(0, E.C);
            if (result instanceof Iterator)
                ((Iterator<?>) result).next();
            if (result instanceof ListIterator)
                ((ListIterator<Object>) result).set(E.C);
            if (result instanceof Iterator)
                ((Iterator<?>) result).remove();
        } catch (UnsupportedOperationException readOnly) {
        }
    }
    static void arrays() {
        attack(E.values().clone());
        attack(E.values().getClass());
        attack(String.format("%s", (Object[]) E.values()));
        System.arraycopy(E.values(), 0, new E[3], 0, 3);
        attack(Array.get(E.values(), Array.getLength(E.values()) - 1));
        attack(Arrays.binarySearch(E.values(), E.B)
            + Arrays.binarySearch(E.values(), E.B, Comparator.reverseOrder()));
        attack(Arrays.copyOf(E.values(), 3));
        attack(Arrays.copyOf(E.values(), 3, E[].class));
        attack(Arrays.copyOfRange(E.values(), 0, 3));
        attack(Arrays.deepToString(E.values()) + Arrays.toString(E.values())
            + Arrays.equals(E.values(), E.values()));
        attack(Arrays.hashCode(E.values()) + Objects.hash((Object[]) E.values()));
        attack(Arrays.spliterator(E.values()));
        attack(Arrays.stream(E.values()));
        attack(Arrays.stream(E.values(), 0, 3));
        attack(Collections.addAll(new ArrayList<>(), E.values()));
        attack(EnumSet.of(E.A, E.values()));
        attack(Objects.requireNonNull(E.values()).length + Objects.requireNonNull(E.values(), "").length);
        attack(Stream.of(E.values()));
    }
    static void lists() {
        List<E> list = Arrays.asList(E.values());
        list.forEach(Harmless::attack);
        attack(list.contains(list.get(list.indexOf(E.B))) + list.toString() + list.isEmpty() + list.size());
        attack(list.iterator());
        attack(list.stream());
        attack(list.toArray());
        attack(new ArrayList<>(list));
        attack(new HashSet<>(list));
        attack(new LinkedHashSet<>(list));
        attack(EnumSet.copyOf(list));
    }
    static void sinceJava10() {
        attack(List.of(E.values()));
        attack(Set.of(E.values()));
        attack(List.copyOf(Arrays.asList(E.values())));
        attack(Set.copyOf(Arrays.asList(E.values())));
    }
    public static void main(String[] x) {
        for (int i = 0; i < 10; i++) {
            arrays();
            lists();
            if (!System.getProperty("java.version").startsWith("1."))
                sinceJava10();
        }
        System.out.println(Arrays.toString(E.values()));
    }
}
