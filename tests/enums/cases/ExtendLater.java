// A mod finds the array field by its flags, and replaces it once sharing has begun.
import java.lang.reflect.*;
import java.util.*;

public class ExtendLater {
    enum E { A, B }
    static int count() {
        return E.values().length;
    }
    public static void main(String[] x) throws Exception {
        for (int i = 0; i < 110; i++) count();
        int flags = Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL | 0x1000;
        sun.misc.Unsafe unsafe = ExtendInClinit.unsafe();
        for (Field field : E.class.getDeclaredFields())
            if (field.getModifiers() == flags)
                unsafe.putObjectVolatile(
                    unsafe.staticFieldBase(field), unsafe.staticFieldOffset(field), new E[] {E.A, E.B, E.A});
        System.out.println(count());
    }
}
