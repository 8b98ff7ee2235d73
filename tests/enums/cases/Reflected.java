// Neither the caller nor the enum gains a member, so the default serialVersionUID stays too.
import java.io.*;

public class Reflected {
    enum E {
        A,
        B;
        static E at(int i) {
            return values()[i];
        }
    }
    static class Saved implements Serializable { E value = E.values()[1]; }
    static String members(Class<?> c) {
        return c.getDeclaredFields().length + "/" + c.getDeclaredMethods().length + "/"
            + c.getDeclaredClasses().length;
    }
    public static void main(String[] x) throws Exception {
        for (int i = 0; i < 300; i++) E.at(new Saved().value.ordinal());
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(new Saved());
        Saved read =
            (Saved) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        System.out.println(members(Saved.class) + " " + E.class.getDeclaredFields().length + " " + read.value
            + " " + ObjectStreamClass.lookup(Saved.class).getSerialVersionUID());
    }
}
