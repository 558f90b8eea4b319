package grader.compiler;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TreeScanner;
import grader.wire.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * One parsed source file. It knows what the file declares and mentions, and rewrites its text to
 * compile in the package that {@link Packages} chose.
 */
final class Unit {
    private static final Pattern LIBRARY =
            Pattern.compile("(java|javax|jdk|sun|com\\.sun|org\\.(w3c|xml))\\..*");
    private static final Pattern JUNIT = Pattern.compile("(org\\.)?junit\\..*");

    final String file;
    final CompilationUnitTree tree;
    final String declaredPackage;
    final List<String> classes = new ArrayList<>();

    /** The line of each method, by {@code Class.method/parameters}. */
    final Map<String, Integer> places = new LinkedHashMap<>();

    /** The names that it uses outside the bodies of methods. */
    final Set<String> needs = new HashSet<>();

    private final String text;
    private final SourcePositions positions;
    private final List<Edit> edits = new ArrayList<>();
    private final Map<Edit, Set<String>> bodies = new LinkedHashMap<>();

    /** The imports of the program's own classes, with each class's name. */
    private final Map<Edit, String> classImports = new LinkedHashMap<>();

    /** The imports of whole packages that no library has, with each package's name. */
    private final Map<Edit, String> packageImports = new LinkedHashMap<>();

    /** The full names of the classes that it must import because it has moved, by simple name. */
    private final Map<String, String> addedImports = new TreeMap<>();

    private Packages packages;

    /** A replacement for the source text from {@code start} up to {@code end}. */
    private record Edit(int start, int end, String replacement) {}

    Unit(String file, String text, CompilationUnitTree tree, SourcePositions positions) {
        this.file = file;
        this.text = text;
        this.tree = tree;
        this.positions = positions;
        declaredPackage = tree.getPackage() == null ? "" : tree.getPackageName().toString();
        for (Tree declaration : tree.getTypeDecls()) {
            if (declaration instanceof ClassTree kind) {
                classes.add(kind.getSimpleName().toString());
            }
        }
    }

    /** The class that a file should declare. */
    static String stem(String file) {
        return file.substring(file.lastIndexOf('/') + 1, file.length() - ".java".length());
    }

    /** Reads the file, given the classes and packages of the whole program. */
    void study(Set<String> own, Packages packages, Javac javac) throws IOException {
        this.packages = packages;
        if (tree.getPackage() != null) {
            edits.add(edit(tree.getPackage(), ""));
        }
        Set<String> imported = new HashSet<>();
        for (ImportTree line : tree.getImports()) {
            String name = line.getQualifiedIdentifier().toString();
            if (LIBRARY.matcher(name).matches() || isOfJar(name, javac)) {
                imported.add(name.substring(name.lastIndexOf('.') + 1));
            } else {
                redirect(line, name, own);
            }
        }
        new Mentions(own, imported).scan(tree.getTypeDecls(), needs);
        if (!packages.homeOf(this).equals(declaredPackage)) {
            importFormerNeighbours(imported);
        }
    }

    /** Whether an import names a jar's package or class, or a member of such a class. */
    private static boolean isOfJar(String name, Javac javac) throws IOException {
        for (int dot = name.indexOf('.'); dot > 0; dot = name.indexOf('.', dot + 1)) {
            String qualifier = name.substring(0, dot);
            String next = name.substring(dot + 1).split("\\.")[0];
            if (javac.jarsHaveClass(qualifier + "." + next)) {
                return true;
            }
            if (next.equals("*") && javac.jarsHavePackage(qualifier)) {
                return true;
            }
        }
        return false;
    }

    private void redirect(ImportTree line, String name, Set<String> own) {
        List<String> parts = List.of(name.split("\\."));
        int at = 0;
        while (at < parts.size() && !own.contains(parts.get(at))) {
            at++;
        }
        if (at == parts.size()) {
            if (name.endsWith(".*")) {
                packageImports.put(edit(line, ""), name.substring(0, name.length() - 2));
            } else if (JUNIT.matcher(name).matches()) {
                // Editors add JUnit's imports unasked. A file that uses them still fails.
                edits.add(edit(line, ""));
            }
            return;
        }
        String kind = parts.get(at);
        String home = packages.homeOf(String.join(".", parts.subList(0, at)), kind).orElse("");
        boolean isOfMember = at < parts.size() - 1;
        if (!isOfMember && home.isEmpty() && packages.homeOf(this).isEmpty()) {
            edits.add(edit(line, ""));
            return;
        }
        String inside = String.join(".", parts.subList(at, parts.size()));
        edits.add(edit(line.getQualifiedIdentifier(), packages.fullName(home, inside)));
        classImports.put(edit(line, ""), kind);
        if (isOfMember) {
            needs.add(kind);
        }
    }

    /** A file that was written for one package may need imports in a template that has several. */
    private void importFormerNeighbours(Set<String> imported) {
        Set<String> names = new HashSet<>(needs);
        bodies.values().forEach(names::addAll);
        names.removeAll(imported);
        names.removeAll(classImports.values());
        for (String name : names) {
            List<Unit> owners = packages.declaring(name);
            if (owners.size() == 1 && !packages.homeOf(owners.get(0)).equals(packages.homeOf(this))) {
                addedImports.put(name, packages.fullName(packages.homeOf(owners.get(0)), name));
            }
        }
    }

    /** What the full names of its classes begin with, once it is compiled. */
    String prefix() {
        return packages.prefixOf(packages.homeOf(this));
    }

    private Edit edit(Tree part, String replacement) {
        return new Edit((int) positions.getStartPosition(tree, part),
                (int) positions.getEndPosition(tree, part), replacement);
    }

    /**
     * The text to compile, with every line in its place. A method that mentions a class of
     * {@code unbuilt} only throws, and names that class's file.
     * {@code built} are the packages in which some file is compiled.
     */
    String rewritten(Map<String, String> unbuilt, Set<String> built) {
        List<Edit> all = new ArrayList<>(edits);
        classImports.forEach((removal, name) -> {
            if (unbuilt.containsKey(name)) {
                all.add(removal);
            }
        });
        packageImports.forEach((removal, name) -> {
            if (!built.contains(name)) {
                all.add(removal);
            }
        });
        bodies.forEach((body, names) -> names.stream().filter(unbuilt::containsKey).sorted()
                .findFirst().ifPresent(name -> all.add(new Edit(body.start, body.end,
                        "{ throw new java.lang.LinkageError(" + literal(unbuilt.get(name)) + "); }"))));
        all.sort(Comparator.comparingInt(Edit::start));
        StringBuilder result = new StringBuilder(packageLine(prefix()));
        addedImports.forEach((name, fullName) ->
                result.append(unbuilt.containsKey(name) ? "" : "import " + fullName + "; "));
        int done = 0;
        for (Edit edit : all) {
            if (edit.start >= done) {
                result.append(text, done, edit.start).append(edit.replacement);
                result.append(text.substring(edit.start, edit.end).replaceAll("[^\n]", ""));
                done = edit.end;
            }
        }
        return result.append(text, done, text.length()).toString();
    }

    /** The declaration that gives a file's classes this prefix. It has no line end. */
    static String packageLine(String prefix) {
        return prefix.isEmpty() ? "" : "package " + prefix.substring(0, prefix.length() - 1) + "; ";
    }

    private static String literal(String file) {
        StringBuilder quoted = new StringBuilder();
        Json.write(file + " could not be compiled", quoted);
        return quoted.toString();
    }

    /** Collects names into the set that it is handed: a method's own, or else the file's. */
    private final class Mentions extends TreeScanner<Void, Set<String>> {
        private final Set<String> own;
        private final Set<String> imported;
        private String owner;

        Mentions(Set<String> own, Set<String> imported) {
            this.own = own;
            this.imported = imported;
        }

        @Override
        public Void visitClass(ClassTree kind, Set<String> names) {
            String outer = owner;
            owner = kind.getSimpleName().toString();
            super.visitClass(kind, names);
            owner = outer;
            return null;
        }

        @Override
        public Void visitMethod(MethodTree method, Set<String> names) {
            long start = Math.max(positions.getStartPosition(tree, method),
                    positions.getStartPosition(tree, method.getReturnType() == null
                            ? method : method.getReturnType()));
            places.putIfAbsent(owner + "." + method.getName() + "/" + method.getParameters().size(),
                    (int) tree.getLineMap().getLineNumber(start));
            // A constructor's body cannot be replaced: it may have to call another.
            if (names != needs || method.getBody() == null || method.getReturnType() == null) {
                return super.visitMethod(method, names);
            }
            scan(method.getReturnType(), names);
            scan(method.getModifiers(), names);
            scan(method.getTypeParameters(), names);
            scan(method.getParameters(), names);
            scan(method.getThrows(), names);
            Set<String> inside = new HashSet<>();
            bodies.put(edit(method.getBody(), ""), inside);
            return scan(method.getBody(), inside);
        }

        @Override
        public Void visitIdentifier(IdentifierTree identifier, Set<String> names) {
            String name = identifier.getName().toString();
            if (own.contains(name) && !imported.contains(name)) {
                names.add(name);
            }
            return null;
        }

        @Override
        public Void visitMemberSelect(MemberSelectTree select, Set<String> names) {
            String name = select.getIdentifier().toString();
            String qualifier = own.contains(name) ? select.getExpression().toString() : null;
            if (qualifier == null || !packages.has(qualifier)) {
                return super.visitMemberSelect(select, names);
            }
            String home = packages.homeOf(qualifier, name).orElse("");
            // Where another class has taken the simple name, only a package can tell them apart.
            boolean isPlain = home.isEmpty() && packages.homeOf(Unit.this).isEmpty()
                    && !imported.contains(name);
            edits.add(edit(select, isPlain ? name : packages.fullName(home, name)));
            names.add(name);
            return null;
        }
    }
}
