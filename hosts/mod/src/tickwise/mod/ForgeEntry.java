package tickwise.mod;

import cpw.mods.modlauncher.api.IEnvironment;
import cpw.mods.modlauncher.api.ITransformationService;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** ModLauncher, under Forge and older NeoForge, calls this before it looks for mods. */
public final class ForgeEntry implements ITransformationService {
    @Override
    public String name() {
        return "tickwise";
    }

    @Override
    public void onLoad(IEnvironment environment, Set<String> otherServices) {
        NativeAgent.load("");
    }

    @Override
    public void initialize(IEnvironment environment) {}

    /** ModLauncher 8 and older, up to Minecraft 1.16, have no default for this. */
    public void beginScanning(IEnvironment environment) {}

    @Override
    public List<?> transformers() {
        return Collections.emptyList();
    }
}
