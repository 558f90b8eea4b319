package grader.child;

/** An error that reaches the test as the built-in Python exception named by {@code type}. */
final class Builtin extends Error {
    private static final long serialVersionUID = 1;

    final String type;

    Builtin(String type, String message) {
        super(message, null, false, false);
        this.type = type;
    }
}
