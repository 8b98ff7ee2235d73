import java.util.*;
import net.minestom.server.MinecraftServer;
import net.minestom.server.coordinate.*;
import net.minestom.server.entity.*;
import net.minestom.server.instance.*;
import net.minestom.server.instance.block.Block;

/** A Minestom world with no players and no socket: it generates and lights chunks, and ticks falling mobs. */
public class MinestomWorld {
    public static void main(String[] arguments) {
        MinecraftServer.init();
        InstanceContainer world = MinecraftServer.getInstanceManager().createInstanceContainer();
        world.setChunkSupplier(LightingChunk::new);
        world.setGenerator(unit -> unit.modifier().fillHeight(0, 40, Block.STONE));
        for (int n = 0; n < 25; n++) world.loadChunk(n / 5, n % 5).join();
        List<Entity> mobs = new ArrayList<>();
        for (int n = 0; n < 100; n++) {
            mobs.add(new LivingEntity(EntityType.ZOMBIE));
            mobs.get(n).setInstance(world, new Pos(20 + n / 10 * 4, 60, 20 + n % 10 * 4)).join();
        }
        Random random = new Random(1);
        for (int tick = 0; tick < 400; tick++) {
            world.setBlock(random.nextInt(80), 41, random.nextInt(80), Block.GLOWSTONE);
            for (Entity mob : mobs) {
                if (tick % 40 == 0)
                    mob.setVelocity(new Vec(random.nextInt(3) - 1, 8, random.nextInt(3) - 1));
                mob.tick(50L * tick);
            }
            if (tick % 40 == 0)
                LightingChunk.relight(world, world.getChunks());
        }
        for (Entity mob : mobs) System.out.println(mob.getPosition());
        for (int x = 0; x < 80; x++) System.out.println(world.getBlockLight(x, 42, 40));
        System.exit(0);
    }
}
