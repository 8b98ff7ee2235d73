package net.neoforged.neoforgespi.transformation;

public final class ProcessorName {
    public ProcessorName(String namespace, String path) {}
}
