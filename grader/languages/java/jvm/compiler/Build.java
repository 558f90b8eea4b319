package grader.compiler;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Compiles as much of a program as can be compiled. Each round leaves out the files in which the
 * previous round found errors.
 */
final class Build {
    private final Javac javac;
    private final Sources sources;

    Build(Javac javac, Map<String, Object> request) throws IOException {
        this.javac = javac;
        sources = new Sources(javac, request);
    }

    /** What {@code grader.child.Program} reads. */
    Map<String, Object> run() throws IOException {
        Map<String, Object> classes = new TreeMap<>();
        for (Map<String, String> texts; !(texts = sources.buildable()).isEmpty(); ) {
            Javac.Run run = texts.equals(sources.texts) ? sources.parsed : javac.new Run(texts);
            run.task.generate();
            if (run.errors.isEmpty()) {
                run.classes.forEach((name, bytes) ->
                        classes.put(name, bytes.toString(StandardCharsets.ISO_8859_1)));
                break;
            }
            sources.errors.putAll(run.errors);
        }
        Map<String, Object> files = new TreeMap<>();
        Map<String, Object> places = new TreeMap<>();
        Map<String, Object> origins = new TreeMap<>();
        for (Unit unit : sources.sound()) {
            files.put(unit.file, unit.classes);
            for (String name : unit.classes) {
                String fullName = unit.prefix() + name;
                if (sources.required.containsKey(unit.file) || !javac.jarsHaveClass(fullName)) {
                    origins.put(fullName, unit.file);
                } else { // a student's class must not replace a library's
                    classes.keySet().removeIf(each -> (each + "$").startsWith(fullName + "$"));
                }
            }
            unit.places.forEach((method, line) ->
                    places.put(unit.prefix() + method, List.of(unit.file, line)));
        }
        return Map.of("classes", classes, "files", files, "places", places, "origins", origins,
                "errors", sources.errors, "prefix", sources.packages.prefixOf(""));
    }
}
