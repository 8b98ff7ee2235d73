import static org.objectweb.asm.Opcodes.*;

import java.nio.file.*;
import java.util.function.Consumer;
import org.objectweb.asm.*;
import org.objectweb.asm.tree.*;

/** Writes, beside the compiled Crafted, the classes that no compiler would: Crafter FOLDER */
public class Crafter {
    static Path folder;

    public static void main(String[] arguments) throws Exception {
        folder = Paths.get(arguments[0]);
        changeEnum("Renamed", node -> {
            for (FieldNode field : node.fields) field.name = field.name.replace("$VALUES", "a");
            for (MethodNode method : node.methods)
                for (AbstractInsnNode insn : method.instructions)
                    if (insn instanceof FieldInsnNode access)
                        access.name = access.name.replace("$VALUES", "a");
        });
        changeEnum("Counting",
            node
            -> values(node).instructions.insert(new MethodInsnNode(INVOKESTATIC, "Crafted", "count", "()V")));
        changeEnum("Locking", node -> values(node).access |= ACC_SYNCHRONIZED);
        changeEnum("Exposed", node -> node.fields.forEach(field -> field.access &= ~ACC_PRIVATE));
        caller("Oldest", V1_1, 0, code -> {});
        caller("FullPool", V1_8, 65515, code -> {});
        caller("NearlyHuge", V1_8, 0, code -> pad(code, 7990));
        caller("Huge", V1_8, 0, code -> pad(code, 20000));
        caller("FullMethod", V1_8, 0, code -> pad(code, 65520));
        caller("FarJump", V1_8, 0, code -> jumpOverCall(code, 32755));
        caller("WideJump", V1_8, 0, code -> jumpOverCall(code, 40000));
        caller("Annotated", V1_8, 0, code -> code.visitAttribute(new Attribute("Unknown") {
            @Override
            public boolean isCodeAttribute() {
                return true;
            }
            @Override
            protected ByteVector write(ClassWriter writer, byte[] bytes, int length, int stack, int locals) {
                return new ByteVector().putShort(1);
            }
        }));
        caller("ManyHolders", V1_8, 0, code -> {
            values(code);
            for (int local = 1; local < 100; local++) {
                code.visitInsn(DUP);
                code.visitVarInsn(ASTORE, local);
            }
            code.visitInsn(POP);
        });
        caller("Truncated", V1_8, 0, code -> {});
        caller("TooNew", V1_8 + 50, 0, code -> {});
        caller("Odd\u001bc\\name", V1_8, 0, code -> {});
    }

    static MethodNode values(ClassNode node) {
        return node.methods.stream().filter(method -> method.name.equals("values")).findFirst().get();
    }

    static void changeEnum(String name, Consumer<ClassNode> change) throws Exception {
        Path path = folder.resolve("Crafted$" + name + ".class");
        ClassNode node = new ClassNode();
        new ClassReader(Files.readAllBytes(path)).accept(node, 0);
        change.accept(node);
        ClassWriter writer = new ClassWriter(0);
        node.accept(writer);
        Files.write(path, writer.toByteArray());
    }

    static void values(MethodVisitor code) {
        code.visitMethodInsn(INVOKESTATIC, "Crafted$Plain", "values", "()[LCrafted$Plain;", false);
    }

    static void pad(MethodVisitor code, int bytes) {
        for (int i = 0; i < bytes; i++) code.visitInsn(NOP);
    }

    static void jumpOverCall(MethodVisitor code, int bytes) {
        Label end = new Label();
        code.visitInsn(ICONST_0);
        code.visitJumpInsn(IFNE, end);
        values(code);
        code.visitInsn(POP);
        pad(code, bytes);
        code.visitLabel(end);
    }

    /** A class whose static run() does `before`, and then returns values().length. */
    static void caller(String name, int version, int constants, Consumer<MethodVisitor> before)
        throws Exception {
        ClassWriter writer =
            new ClassWriter(version == V1_1 ? ClassWriter.COMPUTE_MAXS : ClassWriter.COMPUTE_FRAMES);
        writer.visit(version, ACC_PUBLIC, name, null, "java/lang/Object", null);
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, "run", "()I", null, null);
        before.accept(code);
        values(code);
        code.visitInsn(ARRAYLENGTH);
        code.visitInsn(IRETURN);
        code.visitMaxs(0, 0);
        for (int i = 0; i < constants; i++) writer.newConst(i);
        Files.write(folder.resolve(name + ".class"), writer.toByteArray());
    }
}
