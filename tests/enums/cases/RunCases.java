/** Runs the named cases in one JVM, and prints lines like those of expected.tsv. */
public class RunCases {
    public static void main(String[] names) throws Exception {
        for (String name : names) {
            System.out.print(name + "\t");
            Class.forName(name).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        }
    }
}
