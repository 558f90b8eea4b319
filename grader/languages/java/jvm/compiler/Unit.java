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
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * One parsed source file. It knows what the file declares and mentions, and rewrites its text to
 * compile without its package.
 */
final class Unit {
    /** Java cannot import members from the unnamed package. A program that does so goes here. */
    static final String PACKAGE = "submission";

    private static final Pattern LIBRARY =
            Pattern.compile("(java|javax|jdk|sun|com\\.sun|org\\.(w3c|xml))\\..*");
    private static final Pattern JUNIT = Pattern.compile("(org\\.)?junit\\..*");

    final String file;
    final CompilationUnitTree tree;
    final List<String> classes = new ArrayList<>();

    /** The line of each method, by {@code Class.method/parameters}. */
    final Map<String, Integer> places = new LinkedHashMap<>();

    /** The names that it uses outside the bodies of methods. */
    final Set<String> needs = new HashSet<>();

    boolean needsPackage;

    private final String text;
    private final SourcePositions positions;
    private final List<Edit> edits = new ArrayList<>();
    private final Map<Edit, Set<String>> bodies = new LinkedHashMap<>();

    /** A replacement for the source text from {@code start} up to {@code end}. */
    private record Edit(int start, int end, String replacement) {}

    Unit(String file, String text, CompilationUnitTree tree, SourcePositions positions) {
        this.file = file;
        this.text = text;
        this.tree = tree;
        this.positions = positions;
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
    void study(Set<String> own, Set<String> packages) {
        if (tree.getPackage() != null) {
            edits.add(edit(tree.getPackage(), ""));
        }
        Set<String> imported = new HashSet<>();
        for (ImportTree line : tree.getImports()) {
            String name = line.getQualifiedIdentifier().toString();
            if (LIBRARY.matcher(name).matches()) {
                imported.add(name.substring(name.lastIndexOf('.') + 1));
            } else {
                redirect(line, name, own);
            }
        }
        Mentions mentions = new Mentions(own, packages, imported);
        mentions.scan(tree.getTypeDecls(), needs);
    }

    private void redirect(ImportTree line, String name, Set<String> own) {
        List<String> parts = List.of(name.split("\\."));
        int at = 0;
        while (at < parts.size() && !own.contains(parts.get(at))) {
            at++;
        }
        if (at < parts.size() - 1) {
            String inside = String.join(".", parts.subList(at, parts.size()));
            edits.add(edit(line.getQualifiedIdentifier(), PACKAGE + "." + inside));
            needs.add(parts.get(at));
            needsPackage = true;
        } else if (at < parts.size() || name.endsWith("*") || JUNIT.matcher(name).matches()) {
            // Editors add JUnit's imports unasked. A file that uses them still fails, further down.
            edits.add(edit(line, ""));
        }
    }

    private Edit edit(Tree part, String replacement) {
        return new Edit((int) positions.getStartPosition(tree, part),
                (int) positions.getEndPosition(tree, part), replacement);
    }

    /**
     * The text to compile, with every line in its place. A method that mentions a class of
     * {@code unbuilt} only throws, and names that class's file.
     */
    String rewritten(boolean packaged, Map<String, String> unbuilt) {
        List<Edit> all = new ArrayList<>(edits);
        bodies.forEach((body, names) -> names.stream().filter(unbuilt::containsKey).sorted()
                .findFirst().ifPresent(name -> all.add(new Edit(body.start, body.end,
                        "{ throw new java.lang.LinkageError(" + literal(unbuilt.get(name)) + "); }"))));
        all.sort(Comparator.comparingInt(Edit::start));
        StringBuilder result = new StringBuilder(packaged ? "package " + PACKAGE + "; " : "");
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

    private static String literal(String file) {
        StringBuilder quoted = new StringBuilder();
        Json.write(file + " could not be compiled", quoted);
        return quoted.toString();
    }

    /** Collects names into the set that it is handed: a method's own, or else the file's. */
    private final class Mentions extends TreeScanner<Void, Set<String>> {
        private final Set<String> own;
        private final Set<String> packages;
        private final Set<String> imported;
        private String owner;

        Mentions(Set<String> own, Set<String> packages, Set<String> imported) {
            this.own = own;
            this.packages = packages;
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
            if (!own.contains(name) || !packages.contains(select.getExpression().toString())) {
                return super.visitMemberSelect(select, names);
            }
            // Where a library's class has taken the simple name, only a package can tell them apart.
            needsPackage |= imported.contains(name);
            edits.add(edit(select, imported.contains(name) ? PACKAGE + "." + name : name));
            names.add(name);
            return null;
        }
    }
}
