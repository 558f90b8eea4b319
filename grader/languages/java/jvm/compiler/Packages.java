package grader.compiler;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Decides in which package each file is compiled, whatever package its author gave it.
 *
 * <p>A file of the template goes where the template has it, since that is where the tests look. A
 * student's own file follows the template's files that share its package, or else stays where it
 * is. If the template has no packages, all files go in the unnamed one, unless two have one name.
 */
final class Packages {
    /** Java cannot import from the unnamed package. In a program that does, this stands for it. */
    static final String STAND_IN = "submission";

    /** Whether some file needs {@link #STAND_IN}. It is known once all have been studied. */
    boolean needsStandIn;

    private final Collection<Unit> units;
    private final Map<Unit, String> homes = new HashMap<>();

    /** {@code required} has the package of each file of the template. The unnamed one is empty. */
    Packages(Collection<Unit> units, Map<String, Object> required) {
        this.units = units;
        boolean flat = required.values().stream().allMatch(""::equals) && !hasNamesakes(units);
        Map<String, String> moves = new HashMap<>();
        for (Unit unit : units) {
            if (required.get(unit.file) instanceof String home) {
                homes.put(unit, home);
                if (home.equals(unit.declaredPackage) || !moves.containsKey(unit.declaredPackage)) {
                    moves.put(unit.declaredPackage, home);
                }
            }
        }
        // No class in a package could use a file that has none.
        required.values().stream().findFirst()
                .ifPresent(home -> moves.putIfAbsent("", (String) home));
        for (Unit unit : units) {
            String declared = unit.declaredPackage;
            homes.putIfAbsent(unit, flat ? "" : moves.getOrDefault(declared, declared));
        }
    }

    private static boolean hasNamesakes(Collection<Unit> units) {
        Map<String, String> seen = new HashMap<>();
        for (Unit unit : units) {
            String earlier = seen.put(Unit.stem(unit.file), unit.declaredPackage);
            if (earlier != null && !earlier.equals(unit.declaredPackage)) {
                return true;
            }
        }
        return false;
    }

    /** The package that the file goes in. Empty stands for the unnamed one, or its stand-in. */
    String homeOf(Unit unit) {
        return homes.get(unit);
    }

    /** Where the class is that the source calls {@code qualifier.name}. Empty if there is none. */
    Optional<String> homeOf(String qualifier, String name) {
        return declaring(name).stream()
                .min(Comparator.comparing((Unit unit) -> !unit.declaredPackage.equals(qualifier))
                        .thenComparing(unit -> !homeOf(unit).equals(qualifier)))
                .map(this::homeOf);
    }

    /** The files that have a top-level class of this name. */
    List<Unit> declaring(String name) {
        return units.stream().filter(unit -> unit.classes.contains(name)).toList();
    }

    /** Whether some file names this package as its own, or goes in it. */
    boolean has(String name) {
        return homes.containsValue(name)
                || units.stream().anyMatch(unit -> unit.declaredPackage.equals(name));
    }

    /** What the full names of the classes in a home begin with, such as {@code shop.}. */
    String prefixOf(String home) {
        if (home.isEmpty()) {
            return needsStandIn ? STAND_IN + "." : "";
        }
        return home + ".";
    }

    /** A name by which a file in any package can refer to something in this home. */
    String fullName(String home, String name) {
        needsStandIn |= home.isEmpty();
        return prefixOf(home) + name;
    }
}
