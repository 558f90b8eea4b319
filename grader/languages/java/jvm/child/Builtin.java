package grader.child;

/** Reaches the test as one of Python's own exceptions. */
final class Builtin extends Error {
    private static final long serialVersionUID = 1;

    final String type;

    Builtin(String type, String message) {
        super(message, null, false, false);
        this.type = type;
    }
}
