// Sharing starts between the two marks, and the hash shows how many identity hashes were taken before it.
public class Unnoticed {
    enum E { A, B }
    public static void main(String[] x) {
        int sum = E.values().length;
        System.out.println("start");
        for (int i = 0; i < 300; i++) sum += E.values().length;
        System.out.println("end");
        System.out.println("hash " + (new Object().hashCode() + sum));
    }
}
