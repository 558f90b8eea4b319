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
    final boolean packaged;

    /** {@code unusable} has errors that are known already. Those files are not read. */
    Sources(Javac javac, Map<String, Object> files, Map<String, Object> unusable)
            throws IOException {
        unusable.forEach((file, error) -> errors.put(file, Json.array(error)));
        files.forEach((file, text) -> texts.put(file, (String) text));
        texts.keySet().removeAll(errors.keySet());
        parsed = javac.new Run(texts);
        errors.putAll(parsed.errors);
        Set<String> packages = new HashSet<>();
        parsed.units.forEach((file, tree) -> {
            units.put(file, new Unit(file, texts.get(file), tree, parsed.trees.getSourcePositions()));
            packages.add(String.valueOf(tree.getPackageName()));
            own.addAll(units.get(file).classes);
        });
        errors.keySet().forEach(file -> own.add(Unit.stem(file)));
        for (Unit unit : sound()) {
            javac.blame(unit.file);
            unit.study(own, packages);
        }
        packaged = sound().stream().anyMatch(unit -> unit.needsPackage);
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
        Map<String, String> result = new LinkedHashMap<>();
        for (Unit unit : sound()) {
            result.put(unit.file, unit.rewritten(packaged, unbuilt));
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
