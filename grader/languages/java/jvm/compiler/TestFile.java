package grader.compiler;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TreeScanner;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** One parsed file of a JUnit suite, from which parts can be cut. Every line keeps its number. */
final class TestFile {
    /** A test may catch what a cut method throws. So it also sets this property, for the runner. */
    private static final String STUB =
            "{ java.lang.System.setProperty(\"grader.cut\", \"%d\"); throw new java.lang.LinkageError(); }";

    private static final Pattern CHANGES_OTHER_TESTS = Pattern.compile(
            "@(\\w+\\.)*((Before|After)\\w*|\\w*Rule|RegisterExtension|Parameters?|DataPoints?)\\b");

    final String name;
    final CompilationUnitTree unit;

    /** Whether nothing of the file can be kept. */
    boolean isLost;

    /** The cause for each name that is gone. */
    final Map<String, Object> removed = new TreeMap<>();

    private final String text;
    private final SourcePositions positions;
    private final List<Object> cuts;

    /** By where each starts. */
    private final TreeMap<Long, Edit> edits = new TreeMap<>();

    private String heading = "";

    private record Edit(long end, String replacement) {}

    /** Each cut is described in {@code cuts}, which all the suite's files share. */
    TestFile(String name, String text, Javac.Run parsed, List<Object> cuts) {
        this.name = name;
        this.text = text;
        this.cuts = cuts;
        unit = parsed.units.get(name);
        positions = parsed.trees.getSourcePositions();
    }

    static List<String> classesOf(CompilationUnitTree unit) {
        return unit.getTypeDecls().stream().filter(ClassTree.class::isInstance)
                .map(kind -> ((ClassTree) kind).getSimpleName().toString()).toList();
    }

    /** Where the code uses one of these names without a qualifier, and which. */
    Map<Long, String> mentionsOf(Set<String> names) {
        Map<Long, String> found = new TreeMap<>();
        new TreeScanner<Void, Void>() {
            @Override
            public Void visitIdentifier(IdentifierTree identifier, Void nothing) {
                if (names.contains(identifier.getName().toString())) {
                    found.put(start(identifier), identifier.getName().toString());
                }
                return null;
            }
        }.scan(unit.getTypeDecls(), null);
        return found;
    }

    /** Puts declarations before the imports. */
    void addHeading(String declarations) {
        heading = declarations;
    }

    /** Cuts the least that holds this position: a method's body, a member, a class or an import. */
    void cut(long position, Object cause) {
        for (ImportTree line : unit.getImports()) {
            if (holds(line, position)) {
                String imported = line.getQualifiedIdentifier().toString();
                remove(line, imported.substring(imported.lastIndexOf('.') + 1), cause);
                return;
            }
        }
        for (Tree declaration : unit.getTypeDecls()) {
            if (declaration instanceof ClassTree kind && holds(kind, position)) {
                cutIn(kind, position, cause);
                return;
            }
        }
        isLost = true;
        cuts.add(Map.of("file", name, "name", "", "cause", cause));
    }

    private void cutIn(ClassTree kind, long position, Object cause) {
        Tree member = kind.getMembers().stream().filter(each -> holds(each, position))
                .findFirst().orElse(null);
        if (member instanceof ClassTree nested) {
            cutIn(nested, position, cause);
            return;
        }
        if (member instanceof MethodTree method) {
            Tree body = method.getBody();
            if (body != null && holds(body, position)
                    && !text.startsWith(STUB.substring(0, STUB.indexOf('%')), (int) start(body))) {
                replace(body, STUB.formatted(cuts.size()), method.getName().toString(), cause);
                return;
            }
            if (method.getReturnType() != null && !changesOtherTests(method.getModifiers())) {
                remove(method, method.getName().toString(), cause);
                return;
            }
        }
        if (member instanceof VariableTree field && !changesOtherTests(field.getModifiers())) {
            // In `Deck a, b;` each variable starts at the type, and neither can stay alone.
            for (Tree other : kind.getMembers()) {
                if (other instanceof VariableTree sibling && start(sibling) == start(field)) {
                    remove(sibling, sibling.getName().toString(), cause);
                }
            }
            return;
        }
        remove(kind, kind.getSimpleName().toString(), cause);
    }

    /** A test might pass just because such a member is gone, so its class goes with it. */
    private static boolean changesOtherTests(ModifiersTree modifiers) {
        return CHANGES_OTHER_TESTS.matcher(modifiers.toString()).find();
    }

    private void remove(Tree part, String declared, Object cause) {
        replace(part, "", declared, cause);
        removed.putIfAbsent(declared, cause);
    }

    private void replace(Tree part, String replacement, String declared, Object cause) {
        Edit earlier = edits.get(start(part));
        if (earlier == null || earlier.end < end(part)) {
            edits.put(start(part), new Edit(end(part), replacement));
            cuts.add(Map.of("file", name, "name", declared, "cause", cause));
        }
    }

    /** The text with the heading and all the cuts. */
    String edited() {
        int done = unit.getPackage() == null ? 0 : (int) end(unit.getPackage());
        StringBuilder result = new StringBuilder(text.substring(0, done)).append(heading);
        for (Map.Entry<Long, Edit> edit : edits.entrySet()) {
            int start = edit.getKey().intValue();
            if (start >= done) {
                result.append(text, done, start).append(edit.getValue().replacement);
                done = (int) edit.getValue().end;
                result.append(text.substring(start, done).replaceAll("[^\n]", ""));
            }
        }
        return result.append(text, done, text.length()).toString();
    }

    private boolean holds(Tree part, long position) {
        return start(part) <= position && position < end(part);
    }

    private long start(Tree part) {
        return positions.getStartPosition(unit, part);
    }

    private long end(Tree part) {
        return positions.getEndPosition(unit, part);
    }
}
