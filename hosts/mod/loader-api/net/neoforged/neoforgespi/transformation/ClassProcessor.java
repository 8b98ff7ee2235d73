package net.neoforged.neoforgespi.transformation;

public interface ClassProcessor {
    ProcessorName name();

    boolean handlesClass(SelectionContext context);

    ComputeFlags processClass(TransformationContext context);

    enum ComputeFlags { NO_REWRITE }

    final class SelectionContext {}

    final class TransformationContext {}
}
