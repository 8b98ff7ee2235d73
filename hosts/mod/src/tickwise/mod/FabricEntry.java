package tickwise.mod;

import net.fabricmc.loader.api.entrypoint.PreLaunchEntrypoint;

/** Fabric calls this before it loads the game's classes. */
public final class FabricEntry implements PreLaunchEntrypoint {
    @Override
    public void onPreLaunch() {
        NativeAgent.load("");
    }
}
