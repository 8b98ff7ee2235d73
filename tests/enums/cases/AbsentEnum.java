// A missing enum fails only the calls that are reached, and a sandbox may hide the JDK's method handles.
import java.util.function.*;

public class AbsentEnum {
    public enum E { A, B }
    public static class User implements IntUnaryOperator {
        public int applyAsInt(int wanted) {
            return wanted == 0 ? -1 : E.values().length;
        }
    }
    static String run(Predicate<String> hidden) {
        IntUnaryOperator user =
            new Isolating(name -> name.startsWith("AbsentEnum$"), hidden).make("AbsentEnum$User");
        String last = "";
        for (int i = 0; i < 300; i++) {
            try {
                last = "" + user.applyAsInt(1);
            } catch (NoClassDefFoundError e) {
                last = e.getStackTrace()[0].getMethodName();
            }
        }
        return user.applyAsInt(0) + "," + last;
    }
    public static void main(String[] x) {
        System.out.println(run("AbsentEnum$E" ::equals) + " "
            + run(
                name -> name.matches("java.lang.(invoke|reflect).*|java.util.Objects|.*Error|.*Throwable")));
    }
}
