package grader.child;

/**
 * A bound method: a target, and the test's name for one of its methods. The target of a static
 * method is its class.
 */
final class Bound {
    final Object target;
    final String name;

    Bound(Object target, String name) {
        this.target = target;
        this.name = name;
    }
}
