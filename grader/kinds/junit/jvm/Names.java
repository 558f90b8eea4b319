package grader.junit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;

/**
 * Names the tests of one file, such as {@code WhenEmpty::adds[2]}, and the classes around them.
 *
 * <p>A case has its number, because JUnit's own name for it may come from the student's
 * {@code toString}. The class that the file is named after is left out.
 */
final class Names {
    private final String stem;
    private final Map<UniqueId, String> names = new HashMap<>();

    Names(String stem) {
        this.stem = stem;
    }

    /** The first call for each engine must come before any of its tests is filtered out. */
    String of(TestDescriptor descriptor) {
        if (!names.containsKey(descriptor.getUniqueId())) {
            TestDescriptor engine = descriptor;
            while (engine.getParent().isPresent()) {
                engine = engine.getParent().get();
            }
            Map<String, List<TestDescriptor>> methods = new LinkedHashMap<>();
            walk(engine, "", methods);
            methods.forEach(this::nameMethods);
        }
        return names.get(descriptor.getUniqueId());
    }

    /** Of anything that was discovered, or of a case that a method has made since. */
    String of(UniqueId id) {
        if (names.containsKey(id) || id.getSegments().size() == 1) {
            return names.getOrDefault(id, "");
        }
        String parent = of(id.removeLastSegment());
        String number = id.getLastSegment().getValue().replace("#", "");
        if (parent.endsWith("]")) {
            return parent.substring(0, parent.length() - 1) + "-" + number + "]";
        }
        return parent + "[" + number + "]";
    }

    private void walk(TestDescriptor node, String outer, Map<String, List<TestDescriptor>> methods) {
        TestSource source = node.getSource().orElse(null);
        if (source instanceof MethodSource || node.isTest()) {
            String method = source instanceof MethodSource known
                    ? known.getMethodName() : node.getDisplayName();
            String name = joined(outer, method.split("\\[", 2)[0]);
            methods.computeIfAbsent(name, absent -> new ArrayList<>()).add(node);
            return;
        }
        String name = outer;
        if (source instanceof ClassSource kind) {
            String fullName = kind.getClassName();
            int start = Math.max(fullName.lastIndexOf('.'), fullName.lastIndexOf('$')) + 1;
            String simpleName = fullName.substring(start);
            name = simpleName.equals(stem) ? outer : joined(outer, simpleName);
        }
        names.put(node.getUniqueId(), name);
        for (TestDescriptor child : node.getChildren()) {
            walk(child, name, methods);
        }
    }

    /** Those that share a name are the cases of a JUnit 4 test, or overloads in JUnit 5. */
    private void nameMethods(String name, List<TestDescriptor> namesakes) {
        for (int number = 1; number <= namesakes.size(); number++) {
            UniqueId id = namesakes.get(number - 1).getUniqueId();
            String mark = number == 1 ? "" : "#" + number;
            if (!isOfJupiter(id) && id.getLastSegment().getValue().contains("[")) {
                mark = "[" + number + "]";
            }
            names.put(id, name + mark);
        }
    }

    static boolean isOfJupiter(UniqueId id) {
        return id.getEngineId().orElse("").equals("junit-jupiter");
    }

    private static String joined(String outer, String name) {
        return outer.isEmpty() ? name : outer + "::" + name;
    }
}
