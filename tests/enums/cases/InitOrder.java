// The enum must be initialised exactly when values() is first executed.
import java.util.*;

public class InitOrder {
    static String log = "";
    enum E {
        A;
        static {
            log += "E";
        }
    }
    static class User {
        static {
            log += "U";
        }
        static int f(boolean c) {
            return c ? E.values().length : 0;
        }
    }
    public static void main(String[] x) {
        User.f(false);
        log += "1";
        User.f(true);
        log += "2";
        System.out.println(log);
    }
}
