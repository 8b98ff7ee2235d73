package cpw.mods.modlauncher.api;

import java.util.List;
import java.util.Set;

public interface ITransformationService {
    String name();

    void onLoad(IEnvironment environment, Set<String> otherServices);

    void initialize(IEnvironment environment);

    List<?> transformers();
}
