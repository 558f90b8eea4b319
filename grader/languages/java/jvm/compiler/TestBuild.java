package grader.compiler;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ImportTree;
import grader.wire.Json;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.Diagnostic;
import javax.tools.JavaFileObject;

/**
 * Compiles a JUnit suite against one submission. Each round cuts out the parts of the tests in
 * which the previous round found errors, so that only the tests which need those parts fail.
 *
 * <p>Compiling once, against the reference, would be wrong: the tests would get copies of its
 * constants, and would not link to a method whose types differ harmlessly.
 */
final class TestBuild {
    private static final Pattern UNKNOWN_NAME =
            Pattern.compile("symbol: (?:class|variable|method) (\\w+)|package (\\w+) does not exist");

    private final Javac javac;
    private final Map<String, Object> request;
    private final Map<String, String> texts = new LinkedHashMap<>();
    private final Map<String, Object> program;

    /** The file of each of the tests' top-level classes, by its full name. */
    private final Map<String, Object> origins = new TreeMap<>();

    /** Why a class or a member cannot be used, by its simple name. */
    private final Map<String, Object> causes;

    private final List<Object> cuts = new ArrayList<>();

    TestBuild(Javac javac, Map<String, Object> request) {
        this.javac = javac;
        this.request = request;
        Json.object(request.get("files")).forEach((file, text) -> texts.put(file, (String) text));
        Json.object(request.get("unusable")).forEach((file, error) -> drop(file, error));
        program = new HashMap<>(Json.object(request.get("classes")));
        causes = new HashMap<>(Json.object(request.get("unbuilt")));
    }

    /** The classes, their files, the cuts, and the program's classes that the tests displace. */
    Map<String, Object> run() throws IOException {
        Javac.Run parsed = javac.new Run(texts);
        parsed.errors.forEach(this::drop);
        parsed.units.keySet().retainAll(texts.keySet());
        parsed.units.forEach(this::noteClasses);
        List<String> displaced = origins.keySet().stream().filter(program::containsKey).toList();
        for (String name : List.copyOf(program.keySet())) {
            if (origins.containsKey(name.split("\\$")[0]) || javac.jarsHaveClass(name)) {
                program.remove(name);
            }
        }
        for (String file : parsed.units.keySet()) {
            prepare(new TestFile(file, texts.get(file), parsed, cuts));
        }
        Map<String, Object> classes = new TreeMap<>();
        while (!texts.isEmpty()) {
            Javac.Run run = javac.new Run(texts, program);
            if (!run.errors.isEmpty()) { // a cut has left something that does not parse
                run.errors.forEach(this::drop);
                continue;
            }
            // Generating classes takes the trees apart, and cutting needs them whole.
            Javac.Run attempt = javac.new Run(texts, program);
            attempt.task.generate();
            if (attempt.errors.isEmpty()) {
                attempt.classes.forEach((name, bytes) ->
                        classes.put(name, bytes.toString(StandardCharsets.ISO_8859_1)));
                break;
            }
            attempt.diagnostics.forEach((file, errors) ->
                    cutErrors(new TestFile(file, texts.get(file), run, cuts), errors));
        }
        return Map.of("classes", classes, "origins", origins, "cuts", cuts, "displaced", displaced);
    }

    private void drop(String file, Object cause) {
        texts.remove(file);
        cuts.add(Map.of("file", file, "name", "", "cause", cause));
    }

    private void noteClasses(String file, CompilationUnitTree unit) {
        for (String name : TestFile.classesOf(unit)) {
            origins.put(prefixOf(unit) + name, file);
            causes.remove(name);
        }
    }

    private String prefixOf(CompilationUnitTree unit) {
        return unit.getPackage() == null ? (String) request.get("prefix") : unit.getPackageName() + ".";
    }

    /** Makes each name in the file mean what it meant beside the reference. */
    private void prepare(TestFile file) throws IOException {
        Set<String> imported = new HashSet<>();
        List<String> wholePackages = new ArrayList<>(List.of("java.lang."));
        for (ImportTree line : file.unit.getImports()) {
            String name = line.getQualifiedIdentifier().toString();
            if (name.endsWith("*")) {
                wholePackages.add(name.substring(0, name.length() - 1));
            } else if (isLibraryClass(name) || program.containsKey(name)) {
                imported.add(name.substring(name.lastIndexOf('.') + 1));
            }
        }
        // Without the student's `Stack`, a test would go on to pass with `java.util.Stack`.
        Map<String, Object> absent = new HashMap<>(Json.object(request.get("unbuilt")));
        absent.keySet().retainAll(causes.keySet());
        absent.keySet().removeAll(imported);
        file.mentionsOf(absent.keySet()).forEach((position, name) ->
                file.cut(position, absent.get(name)));

        // A student's own `Test` or `Assertions` would hide the one in a package that is imported.
        String prefix = prefixOf(file.unit);
        StringBuilder imports = new StringBuilder();
        for (String fullName : program.keySet()) {
            String name = fullName.substring(fullName.lastIndexOf('.') + 1);
            if (fullName.equals(prefix + name) && !imported.contains(name)
                    && !Json.array(request.get("expected")).contains(fullName)) {
                for (String home : wholePackages) {
                    if (isLibraryClass(home + name)) {
                        imports.append("import ").append(home).append(name).append("; ");
                        break;
                    }
                }
            }
        }
        file.addHeading(file.unit.getPackage() == null ? Unit.packageLine(prefix) + imports : imports + "");
        save(file);
    }

    private boolean isLibraryClass(String name) throws IOException {
        Class<?> ofJdk = Library.classNamed(name);
        return ofJdk == null ? javac.jarsHaveClass(name) : Modifier.isPublic(ofJdk.getModifiers());
    }

    private void cutErrors(TestFile file, List<Diagnostic<? extends JavaFileObject>> errors) {
        for (Diagnostic<? extends JavaFileObject> error : errors) {
            String words = Javac.wordsOf(error);
            Object cause = List.of(file.name, (int) Math.max(1, error.getLineNumber()), words);
            Matcher unknown = UNKNOWN_NAME.matcher(words);
            if (unknown.find()) {
                cause = causes.getOrDefault(unknown.group(unknown.group(1) == null ? 2 : 1), cause);
            }
            file.cut(error.getPosition(), cause);
        }
        save(file);
    }

    private void save(TestFile file) {
        file.removed.forEach(causes::putIfAbsent);
        if (file.isLost) {
            texts.remove(file.name);
        } else {
            texts.put(file.name, file.edited());
        }
    }
}
