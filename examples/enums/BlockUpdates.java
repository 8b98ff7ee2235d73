import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Spreads light through a chunk as block games do, looping over Direction.values() at every block. */
public class BlockUpdates {
    enum Direction {
        DOWN(-256),
        UP(256),
        NORTH(-16),
        SOUTH(16),
        WEST(-1),
        EAST(1);

        final int step;

        Direction(int step) {
            this.step = step;
        }
    }

    static final int BLOCKS = 16 * 16 * 16, TICKS = 2000;
    static final int[] light = new int[BLOCKS];

    static void update(int block) {
        for (Direction direction : Direction.values())
            light[block] = Math.max(light[block], light[(block + direction.step) & (BLOCKS - 1)] - 1);
    }

    public static void main(String[] arguments) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes(), total = 0;
        for (int tick = 0; tick < TICKS; tick++) {
            light[tick * 97 % BLOCKS] = 15;
            for (int block = 0; block < BLOCKS; block++) update(block);
        }
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;
        for (int level : light) total += level;
        System.out.printf("%d ticks, total light %d, %.1f MB allocated%n", TICKS, total, allocated / 1e6);
    }
}
