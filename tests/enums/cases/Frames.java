// Calls in places where the verifier's frame is hard to describe, with all that points into the code.
import java.lang.annotation.*;
import java.util.*;

public class Frames {
    private enum E { A, B, C }
    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Marked {
        String[] value() default {};
        E kind() default E.A;
    }
    static class Box {
        final long size;
        Box(long size, Object... rest) {
            this.size = size + rest.length;
        }
        Box(boolean flag) {
            this(flag                         ? E.values().length
                    : 2.5 > E.values().length ? 1
                                              : 0,
                new Box(E.values().length, E.values()[0]));
        }
    }
    static long run(int n, double scale) {
        @Marked(value = {"a", "b"}, kind = E.B) List<@Marked String> names = new @Marked ArrayList<>();
        int[][] grid = new int[2][3];
        int[] row = grid[1];
        String[][] words = {{(@Marked String) "w"}};
        String word = words[0][0], none = null;
        long sum = row.length + (long) (scale * E.values().length) + new Box(n > 1).size;
        switch (n) {
            case 0:
                sum += E.values().length;
            case 1:
                sum += E.values()[1].ordinal();
                break;
            case 2:
                names.add(E.values()[2] + word + none);
        }
        switch (n * 1000) {
            case 0:
                sum += E.values().length;
                break;
            case 2000:
                sum -= E.values().length;
        }
        synchronized (names) {
            try {
                sum += E.values()[n + 1].ordinal();
            } catch (@Marked ArrayIndexOutOfBoundsException e) {
                sum +=
                    e.getStackTrace()[0].getLineNumber() - new Throwable().getStackTrace()[0].getLineNumber();
            } finally {
                sum += E.values().length;
            }
        }
        return sum + names.toString().length();
    }
    public static void main(String[] x) {
        long sum = 0;
        for (int i = 0; i < 300; i++) sum += run(i % 3, 1.5);
        System.out.println(sum);
    }
}
