import java.io.*;
import java.util.function.Predicate;

/** Defines the classes that `own` accepts, and pretends that those which `hidden` accepts do not exist. */
class Isolating extends ClassLoader {
    static {
        registerAsParallelCapable();
    }

    private final Predicate<String> own, hidden;

    Isolating(Predicate<String> own, Predicate<String> hidden) {
        this.own = own;
        this.hidden = hidden;
    }

    @SuppressWarnings("unchecked")
    <T> T make(String name) {
        try {
            return (T) loadClass(name).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (hidden.test(name))
            throw new ClassNotFoundException(name);
        if (!own.test(name))
            return super.loadClass(name, resolve);
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null)
                return loaded;
            try (InputStream in = getSystemResourceAsStream(name + ".class")) {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                for (int b; (b = in.read()) >= 0;) bytes.write(b);
                return defineClass(name, bytes.toByteArray(), 0, bytes.size());
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
