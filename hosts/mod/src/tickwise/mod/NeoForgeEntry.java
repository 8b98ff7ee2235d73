package tickwise.mod;

import net.neoforged.neoforgespi.transformation.ClassProcessor;
import net.neoforged.neoforgespi.transformation.ProcessorName;

/** NeoForge 1.21.10 and later makes this before the game's class loader. It handles no class itself. */
public final class NeoForgeEntry implements ClassProcessor {
    public NeoForgeEntry() {
        NativeAgent.load("");
    }

    @Override
    public ProcessorName name() {
        return new ProcessorName("tickwise", "enums");
    }

    @Override
    public boolean handlesClass(SelectionContext context) {
        return false;
    }

    @Override
    public ComputeFlags processClass(TransformationContext context) {
        return ComputeFlags.NO_REWRITE;
    }
}
