public class Leap {
    static boolean isLeap(int year) {
        // Write your code here.
        throw new UnsupportedOperationException();
    }
}
