package grader.child;

/** A method, by the test's name for it. The target of a static one is its class. */
final class Bound {
    final Object target;
    final String name;

    Bound(Object target, String name) {
        this.target = target;
        this.name = name;
    }
}
