import static org.objectweb.asm.Opcodes.*;

import java.lang.instrument.*;
import java.security.ProtectionDomain;
import java.util.*;
import org.objectweb.asm.*;

/** Changes an enum's values() as a mocking library would, or makes a harmless helper write its array. */
public class OtherAgent implements ClassFileTransformer {
    enum Mocked { A, B }
    enum Spoiled { A, B }
    enum Untouched { A, B }

    static class Mocking {
        static int run() {
            return Mocked.values().length;
        }
    }
    static class Spoiling {
        static int helper(Spoiled[] all) {
            return all.length;
        }
        static int run() {
            return helper(Spoiled.values()) + Spoiled.values()[0].ordinal();
        }
    }
    static class Bystander {
        static int run() {
            return Untouched.values().length;
        }
    }

    static Instrumentation instrumentation;
    static volatile boolean active, everything;

    public static void premain(String when, Instrumentation given) {
        instrumentation = given;
        active = !when.startsWith("later");
        everything = when.equals("later-everything");
        given.addTransformer(new OtherAgent(), !when.equals("once"));
    }

    static void report() {
        System.out.println(Meter.judge(Mocking::run) + ", " + Meter.judge(Spoiling::run) + ", "
            + Meter.judge(Bystander::run));
    }

    public static void main(String[] x) throws Exception {
        if (!active) {
            report();
            // Long enough for the JIT to fold the array into compiled code.
            for (int i = 0; i < 3_000_000; i++) Mocking.run();
            active = true;
            List<Class<?>> classes = new ArrayList<>(Arrays.asList(Mocked.class, Spoiling.class));
            // An agent that retransforms every class takes the generated ones along.
            for (Class<?> loaded : instrumentation.getAllLoadedClasses())
                if (everything && loaded.getName().matches("[^\\[]*(Tickwise|SharedValues).*"))
                    classes.add(loaded);
            instrumentation.retransformClasses(classes.toArray(new Class<?>[ 0 ]));
        }
        report();
    }

    @Override
    public byte[] transform(
        ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!active || name == null
            || !(name.equals("OtherAgent$Mocked") || name.equals("OtherAgent$Spoiling")))
            return null;
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
        reader.accept(new ClassVisitor(ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(
                int access, String method, String type, String signature, String[] thrown) {
                MethodVisitor code = super.visitMethod(access, method, type, signature, thrown);
                if (method.equals("values")) {
                    code.visitInsn(ICONST_5);
                    code.visitTypeInsn(ANEWARRAY, name);
                    code.visitInsn(ARETURN);
                } else if (method.equals("helper")) {
                    code.visitVarInsn(ALOAD, 0);
                    code.visitFieldInsn(GETSTATIC, "OtherAgent$Spoiled", "B", "LOtherAgent$Spoiled;");
                    code.visitMethodInsn(INVOKESTATIC, "java/util/Arrays", "fill",
                        "([Ljava/lang/Object;Ljava/lang/Object;)V", false);
                    code.visitIntInsn(BIPUSH, 20);
                    code.visitInsn(IRETURN);
                } else {
                    return code;
                }
                code.visitMaxs(0, 0);
                return null;
            }
        }, 0);
        return writer.toByteArray();
    }
}
