package grader.child;

import java.util.ArrayList;
import java.util.List;

/** One source file of the submission, which a test imports as a module. */
final class Source {
    final String name;
    private final Program program;
    private final List<Object> classes;

    Source(Program program, String name, List<Object> classes) {
        this.program = program;
        this.name = name;
        this.classes = classes;
    }

    /** The class that the file is named after, or null. */
    Class<?> mainClass() throws ClassNotFoundException {
        for (Object each : classes) {
            if (Names.isModuleOf(name, each + ".java")) {
                return program.classNamed((String) each);
            }
        }
        return null;
    }

    Tuple exports() throws ClassNotFoundException {
        List<Object> names = new ArrayList<>(classes);
        if (mainClass() != null) {
            names.addAll(Members.staticNames(mainClass()));
        }
        Object[] pairs = new Object[names.size()];
        for (int index = 0; index < pairs.length; index++) {
            pairs[index] = new Tuple(names.get(index), null);
        }
        return new Tuple(pairs);
    }
}
