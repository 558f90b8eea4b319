package grader.compiler;

import grader.wire.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Holds a program's parsed files, and tracks which of them cannot be compiled. */
final class Sources {
    final Map<String, Unit> units = new LinkedHashMap<>();

    /** By file: the file at fault, its line, and why. Line 0 means that the file is absent. */
    final Map<String, List<Object>> errors = new LinkedHashMap<>();

    final Map<String, String> texts = new LinkedHashMap<>();
    final Set<String> own = new HashSet<>();
    final Javac.Run parsed;
    final Packages packages;

    /** The package of each file of the template. */
    final Map<String, Object> required;

    /** The request's {@code unusable} has errors that are known. Those files are not read. */
    Sources(Javac javac, Map<String, Object> request) throws IOException {
        Map<String, Object> files = Json.object(request.get("files"));
        Map<String, Object> unusable = Json.object(request.get("unusable"));
        required = Json.object(request.get("packages"));
        unusable.forEach((file, error) -> errors.put(file, Json.array(error)));
        files.forEach((file, text) -> texts.put(file, (String) text));
        texts.keySet().removeAll(errors.keySet());
        parsed = javac.new Run(texts);
        errors.putAll(parsed.errors);
        parsed.units.forEach((file, tree) -> {
            units.put(file, new Unit(file, texts.get(file), tree, parsed.trees.getSourcePositions()));
            own.addAll(units.get(file).classes);
        });
        errors.keySet().forEach(file -> own.add(Unit.stem(file)));
        packages = new Packages(units.values(), required);
        for (Unit unit : sound()) {
            javac.blame(unit.file);
            unit.study(own, packages, javac);
        }
    }

    List<Unit> sound() {
        return units.values().stream().filter(unit -> !errors.containsKey(unit.file)).toList();
    }

    /** The texts to compile. A file that cannot do without a faulty one takes on its error. */
    Map<String, String> buildable() {
        Map<String, String> unbuilt;
        int before;
        do {
            before = errors.size();
            unbuilt = unbuilt();
            for (Unit unit : sound()) {
                unit.needs.stream().filter(unbuilt::containsKey).map(unbuilt::get).sorted()
                        .findFirst().ifPresent(file -> errors.put(unit.file, errors.get(file)));
            }
        } while (errors.size() > before);
        return rewritten(unbuilt);
    }

    /** The texts of the sound files. {@code unbuilt} has the files of absent classes, by class. */
    Map<String, String> rewritten(Map<String, String> unbuilt) {
        Set<String> built = new HashSet<>();
        sound().forEach(unit -> built.add(packages.homeOf(unit)));
        Map<String, String> result = new LinkedHashMap<>();
        for (Unit unit : sound()) {
            result.put(unit.file, unit.rewritten(unbuilt, built));
        }
        return result;
    }

    /** The files of the classes that will not exist, by class. */
    private Map<String, String> unbuilt() {
        Map<String, String> homes = new HashMap<>();
        for (String file : errors.keySet()) {
            List<String> names = new ArrayList<>(List.of(Unit.stem(file)));
            names.addAll(units.containsKey(file) ? units.get(file).classes : List.of());
            names.forEach(name -> homes.putIfAbsent(name, file));
        }
        sound().forEach(unit -> unit.classes.forEach(homes::remove));
        return homes;
    }
}
