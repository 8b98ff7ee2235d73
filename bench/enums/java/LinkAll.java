import java.net.*;
import java.nio.file.*;
import java.util.*;

/**
 * Has the JVM verify the classes that a file lists, and prints each outcome: LinkAll LIST [JAR...]
 * Without jars they are the JDK's own.
 */
public class LinkAll {
    static Class<?> load(String name, ClassLoader jars) throws ClassNotFoundException {
        if (jars != null)
            return Class.forName(name, false, jars);
        for (Module module : ModuleLayer.boot().modules())
            if (module.getPackages().contains(name.substring(0, name.lastIndexOf('.'))))
                return Class.forName(module, name);
        throw new ClassNotFoundException(name);
    }

    public static void main(String[] arguments) throws Exception {
        List<URL> urls = new ArrayList<>();
        for (int i = 1; i < arguments.length; i++) urls.add(Path.of(arguments[i]).toUri().toURL());
        ClassLoader jars = urls.isEmpty()
            ? null
            : new URLClassLoader(urls.toArray(URL[] ::new), ClassLoader.getPlatformClassLoader());
        for (String name : Files.readAllLines(Path.of(arguments[0]))) {
            String outcome = "verified";
            try {
                // This links the class, and does not initialize it.
                load(name, jars).getConstructors();
            } catch (LinkageError | ClassNotFoundException e) {
                outcome = e.getClass().getSimpleName();
            }
            System.out.println(name + " " + outcome);
        }
    }
}
