// An enum's static initializer, and a look-alike, see the same callers as ever.
enum FramesEnum {
    A;
    static final String CALLER = new Throwable().getStackTrace()[1].getMethodName();
}

class FramesLookAlike {
    static String caller;
    static FramesLookAlike[] values() {
        caller = new Throwable().getStackTrace()[1].getMethodName();
        return new FramesLookAlike[1];
    }
}

public class FirstCallFrames {
    static int count() {
        return FramesEnum.values().length + FramesLookAlike.values().length;
    }
    public static void main(String[] x) {
        for (int i = 0; i < 300; i++) count();
        System.out.println(FramesEnum.CALLER + " " + FramesLookAlike.caller);
    }
}
