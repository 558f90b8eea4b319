package grader.compiler;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.lang.model.element.Element;
import javax.lang.model.element.TypeElement;

/**
 * Lists the classes and members that one file uses, by the full names that the compiler resolves
 * them to.
 */
final class Uses extends TreePathScanner<Void, Void> {
    private static final Set<String> LOADING = Set.of("java.lang.Class.forName",
            "java.lang.ClassLoader.loadClass", "java.lang.invoke.MethodHandles.Lookup.findClass");

    private final List<Object> found = new ArrayList<>();
    private final Javac.Run run;
    private final CompilationUnitTree unit;

    private Uses(Javac.Run run, CompilationUnitTree unit) {
        this.run = run;
        this.unit = unit;
    }

    /** By file, pairs of a line and a name. The name is empty for a class loaded by a computed one. */
    static Map<String, List<Object>> find(Javac javac, Sources sources) throws IOException {
        Map<String, String> texts = sources.rewritten(Map.of());
        Map<String, List<Object>> uses = new LinkedHashMap<>();
        if (!texts.isEmpty()) {
            Javac.Run run = javac.new Run(texts);
            run.task.analyze();
            run.units.forEach((file, unit) -> {
                javac.blame(file);
                Uses scanner = new Uses(run, unit);
                scanner.scan(unit, null);
                uses.put(file, scanner.found);
            });
        }
        return uses;
    }

    @Override
    public Void visitImport(ImportTree line, Void nothing) {
        note(line, line.getQualifiedIdentifier().toString().replace(".*", ""));
        return null;
    }

    @Override
    public Void visitIdentifier(IdentifierTree identifier, Void nothing) {
        note(identifier, nameAt(getCurrentPath()));
        return null;
    }

    @Override
    public Void visitMemberSelect(MemberSelectTree select, Void nothing) {
        note(select, nameAt(getCurrentPath()));
        return super.visitMemberSelect(select, nothing);
    }

    @Override
    public Void visitMemberReference(MemberReferenceTree reference, Void nothing) {
        note(reference, nameAt(getCurrentPath()));
        return super.visitMemberReference(reference, nothing);
    }

    @Override
    public Void visitMethodInvocation(MethodInvocationTree call, Void nothing) {
        String callee = nameAt(new TreePath(getCurrentPath(), call.getMethodSelect()));
        if (callee != null && LOADING.contains(callee) && !call.getArguments().isEmpty()) {
            note(call, call.getArguments().get(0) instanceof LiteralTree literal
                    ? String.valueOf(literal.getValue()).replace('$', '.') : "");
        }
        return super.visitMethodInvocation(call, nothing);
    }

    /** Null for what is neither a class nor a member of one. */
    private String nameAt(TreePath path) {
        Element element = run.trees.getElement(path);
        if (element instanceof TypeElement kind) {
            return kind.getQualifiedName().toString().isEmpty() ? null : kind.getQualifiedName() + "";
        }
        return element != null && element.getEnclosingElement() instanceof TypeElement owner
                ? owner.getQualifiedName() + "." + element.getSimpleName() : null;
    }

    private void note(Tree tree, String name) {
        // What the compiler added, such as the type behind `var`, has no end.
        long end = run.trees.getSourcePositions().getEndPosition(unit, tree);
        if (name != null && end > 0) {
            found.add(List.of(unit.getLineMap().getLineNumber(end - 1), name));
        }
    }
}
