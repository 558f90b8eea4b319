package grader;

/** One jar serves both kinds of JVM. Only a jar's main class gets what its manifest opens. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("compiler")) {
            grader.compiler.Service.serve();
        } else {
            grader.child.Server.serve();
        }
    }
}
