package grader.compiler;

import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TypeParameterTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TreeScanner;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Produces the syntax tree of each file that parses, for inspection. The rules that judge the tree
 * are in the grader's Python code.
 */
final class Outline {
    /** The rules walk up from each node, so their time grows with this. */
    private static final int DEEPEST = 400;

    /** Of types and modifiers. In {@code int a, b;} each variable repeats them. */
    private static final int MOST_CHARACTERS = 1_000_000;

    private final Javac javac;
    private final Sources sources;

    Outline(Javac javac, Map<String, Object> request) throws IOException {
        this.javac = javac;
        sources = new Sources(javac, request);
    }

    /** With {@code resolving}, also what each file uses of the JDK. */
    Map<String, Object> run(boolean resolving) throws IOException {
        Map<String, Map<String, Object>> outlines = new LinkedHashMap<>();
        for (Unit unit : sources.sound()) {
            javac.blame(unit.file);
            Nodes nodes = new Nodes(unit);
            nodes.scan(unit.tree, -1);
            outlines.put(unit.file, new TreeMap<>(
                    Map.of("nodes", nodes.all, "library", library(unit, nodes.typeNames))));
        }
        if (resolving) {
            Uses.find(javac, sources).forEach((file, uses) -> outlines.get(file).put("uses", uses));
        }
        return new LinkedHashMap<>(outlines);
    }

    /** For each name that means a class of the JDK here: its full name, then its supertypes'. */
    private Map<String, List<String>> library(Unit unit, Set<String> names) {
        Map<String, List<String>> lineages = new TreeMap<>();
        Map<String, Set<String>> imports = new TreeMap<>();
        for (ImportTree line : unit.tree.getImports()) {
            String imported = line.getQualifiedIdentifier().toString();
            imports.computeIfAbsent(lastWord(imported), key -> new LinkedHashSet<>()).add(imported);
        }
        for (String name : names) {
            List<String> meanings = new ArrayList<>(List.of(name));
            for (String imported : imports.getOrDefault(lastWord(name), Set.of())) {
                if (imported.endsWith("." + name)) {
                    meanings.add(0, imported);
                }
            }
            if (!sources.own.contains(name)) {
                for (String imported : imports.getOrDefault("*", Set.of())) {
                    meanings.add(imported.replace("*", name));
                }
                meanings.add("java.lang." + name);
                // A forgotten import fails to compile, and must not also count as another type.
                Library.usualHome(name).ifPresent(meanings::add);
            }
            meanings.stream().map(Library::classNamed).filter(Objects::nonNull).findFirst()
                    .ifPresent(kind -> lineages.put(name, lineage(kind, new ArrayList<>())));
        }
        return lineages;
    }

    private static String lastWord(String name) {
        return name.substring(name.lastIndexOf('.') + 1);
    }

    private static List<String> lineage(Class<?> kind, List<String> names) {
        if (kind != null && !names.contains(kind.getName())) {
            names.add(kind.getName());
            lineage(kind.getSuperclass(), names);
            for (Class<?> contract : kind.getInterfaces()) {
                lineage(contract, names);
            }
        }
        return names;
    }

    /** Lists the nodes, each after its parent, whose index it is handed. */
    private final class Nodes extends TreeScanner<Void, Integer> {
        final List<Map<String, Object>> all = new ArrayList<>();
        final Set<String> typeNames = new TreeSet<>();
        private final List<Tree> trees = new ArrayList<>();
        private final Unit unit;
        private int depth;
        private long written;
        private final SourcePositions positions = sources.parsed.trees.getSourcePositions();

        Nodes(Unit unit) {
            this.unit = unit;
        }

        @Override
        public Void scan(Tree tree, Integer parent) {
            if (tree == null || tree instanceof ModifiersTree || tree instanceof TypeParameterTree) {
                return null;
            }
            Map<String, Object> node = new LinkedHashMap<>();
            node.put("kind", tree.getKind().name());
            node.put("up", parent);
            node.put("start", positions.getStartPosition(unit.tree, tree));
            node.put("end", positions.getEndPosition(unit.tree, tree));
            node.put("role", role(tree, parent < 0 ? null : trees.get(parent)));
            describe(tree, node);
            all.add(node);
            trees.add(tree);
            if (++depth > DEEPEST) {
                throw new StackOverflowError();
            }
            super.scan(tree, all.size() - 1);
            depth--;
            return null;
        }

        private String role(Tree tree, Tree parent) {
            if (parent instanceof AssignmentTree assignment && assignment.getVariable() == tree) {
                return "target";
            }
            if (parent instanceof MethodInvocationTree call && call.getMethodSelect() == tree) {
                return "callee";
            }
            if (parent instanceof VariableTree variable && variable.getInitializer() == tree) {
                return "initializer";
            }
            return tree instanceof StatementTree ? "statement" : "";
        }

        private void describe(Tree tree, Map<String, Object> node) {
            if (tree instanceof ClassTree kind) {
                declare(node, kind.getSimpleName(), kind.getModifiers(), kind.getExtendsClause());
                node.put("variables", names(kind.getTypeParameters()));
                node.put("interfaces", kind.getImplementsClause().stream().map(this::type).toList());
            } else if (tree instanceof MethodTree method) {
                declare(node, method.getName(), method.getModifiers(), method.getReturnType());
                node.put("variables", names(method.getTypeParameters()));
            } else if (tree instanceof VariableTree variable) {
                declare(node, variable.getName(), variable.getModifiers(), variable.getType());
            } else if (tree instanceof IdentifierTree identifier) {
                node.put("name", identifier.getName().toString());
            } else if (tree instanceof MemberSelectTree select) {
                node.put("name", select.getIdentifier().toString());
            } else if (tree instanceof MemberReferenceTree reference) {
                node.put("name", reference.getName().toString());
            } else if (tree instanceof NewClassTree creation) {
                node.put("name", creation.getIdentifier().toString());
            }
        }

        private void declare(
                Map<String, Object> node, CharSequence name, ModifiersTree modifiers, Tree type) {
            List<String> words = new ArrayList<>();
            modifiers.getFlags().forEach(flag -> words.add(flag.toString()));
            modifiers.getAnnotations().forEach(each -> words.add("@" + each.getAnnotationType()));
            node.put("name", name.toString());
            node.put("modifiers", words);
            node.put("type", type(type));
            written += node.get("type").toString().length() + String.join(" ", words).length();
            if (written > MOST_CHARACTERS) {
                throw new StackOverflowError();
            }
        }

        private String type(Tree type) {
            String text = type == null ? "" : type.toString();
            typeNames.addAll(List.of(text.split("[^\\w.$]+")));
            return text;
        }

        private List<String> names(List<? extends TypeParameterTree> parameters) {
            return parameters.stream().map(each -> each.getName().toString()).toList();
        }
    }
}
