package grader.compiler;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import com.sun.source.util.Trees;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Writer;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.Diagnostic;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Runs the JDK's compiler on sources in memory, against the JDK and some jars. */
final class Javac {
    private static final List<String> OPTIONS = List.of(
            "-proc:none", "-g", "-parameters", "-nowarn", "-Xlint:none", "-Xmaxerrs", "1000",
            // The default makes each `+` on strings generate classes anew in each test.
            "-XDstringConcat=inline");
    private static final int SHOWN_ERRORS = 3;
    private static final int LONGEST_MESSAGE = 400;
    private static final Pattern UNKNOWN_CLASS =
            Pattern.compile("^cannot find symbol; symbol: (?:class|variable) ([A-Z]\\w*)");

    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    private final StandardJavaFileManager library;
    private final Map<List<Object>, Iterable<JavaFileObject>> listings = new LinkedHashMap<>();
    private final Consumer<String> progress;
    private final List<String> options = new ArrayList<>(OPTIONS);

    /**
     * {@code jars} are the paths on the class path. {@code release} is the earlier JDK to compile
     * for, or is empty.
     */
    Javac(List<Object> jars, String release, Consumer<String> progress) throws IOException {
        this.progress = progress;
        if (!release.isEmpty()) {
            options.addAll(List.of("--release", release));
        }
        library = compiler.getStandardFileManager(null, Locale.ROOT, null);
        library.setLocation(StandardLocation.CLASS_PATH,
                jars.stream().map(jar -> new File((String) jar)).toList());
        library.setLocation(StandardLocation.SOURCE_PATH, List.of());
    }

    boolean jarsHaveClass(String name) throws IOException {
        return library.getJavaFileForInput(
                StandardLocation.CLASS_PATH, name, JavaFileObject.Kind.CLASS) != null;
    }

    boolean jarsHavePackage(String name) throws IOException {
        return library.list(StandardLocation.CLASS_PATH, name, Set.of(JavaFileObject.Kind.CLASS), false)
                .iterator().hasNext();
    }

    /** Says that the work from here on is due to this file. */
    void blame(String file) {
        progress.accept(file);
    }

    /** The compiler's message, on one line. */
    static String wordsOf(Diagnostic<?> diagnostic) {
        String words = String.join("; ", diagnostic.getMessage(Locale.ROOT).lines()
                .map(line -> line.strip().replaceAll(" +", " ")).toList());
        return words.substring(0, Math.min(words.length(), LONGEST_MESSAGE));
    }

    /** One run of the compiler, over texts by file name. */
    final class Run {
        /** By file: the file, the line of its first error, and the compiler's words. */
        final Map<String, List<Object>> errors = new LinkedHashMap<>();

        /** Every error, by file. */
        final Map<String, List<Diagnostic<? extends JavaFileObject>>> diagnostics = new TreeMap<>();

        final Map<String, ByteArrayOutputStream> classes = new TreeMap<>();
        final Map<String, CompilationUnitTree> units = new LinkedHashMap<>();
        final JavacTask task;
        final Trees trees;

        Run(Map<String, String> texts) throws IOException {
            this(texts, Map.of());
        }

        /** {@code compiled} are further classes for the class path, as Latin-1 text by full name. */
        Run(Map<String, String> texts, Map<String, Object> compiled) throws IOException {
            List<Text> sources = new ArrayList<>();
            texts.forEach((file, text) -> sources.add(new Text(file, text)));
            task = (JavacTask) compiler.getTask(
                    Writer.nullWriter(), new Files(compiled, classes), this::note, options, null, sources);
            task.addTaskListener(new TaskListener() {
                @Override
                public void started(TaskEvent event) {
                    if (event.getSourceFile() != null) {
                        blame(event.getSourceFile().getName());
                    }
                }
            });
            trees = Trees.instance(task);
            if (!sources.isEmpty()) {
                task.parse().forEach(unit -> units.put(unit.getSourceFile().getName(), unit));
            }
        }

        private void note(Diagnostic<? extends JavaFileObject> diagnostic) {
            if (diagnostic.getKind() != Diagnostic.Kind.ERROR) {
                return;
            }
            if (diagnostic.getSource() == null) {
                throw new IllegalStateException(diagnostic.toString());
            }
            String file = diagnostic.getSource().getName();
            diagnostics.computeIfAbsent(file, absent -> new ArrayList<>()).add(diagnostic);
            if (diagnostics.get(file).size() > SHOWN_ERRORS) {
                return;
            }
            String words = wordsOf(diagnostic);
            Matcher unknown = UNKNOWN_CLASS.matcher(words);
            if (unknown.find()) {
                words += Library.usualHome(unknown.group(1))
                        .map(name -> ". Is `import " + name + ";` missing?").orElse("");
            }
            int line = (int) Math.max(1, diagnostic.getLineNumber());
            List<Object> first = errors.get(file);
            errors.put(file, first == null
                    ? List.of(file, line, words)
                    : List.of(file, first.get(1), first.get(2) + "\nAlso, line " + line + ": " + words));
        }
    }

    /** A source file that is held in memory. */
    private static final class Text extends SimpleJavaFileObject {
        private final String file;
        private final String text;

        Text(String file, String text) {
            super(URI.create("memory:/source"), Kind.SOURCE);
            this.file = file;
            this.text = text;
        }

        @Override
        public String getName() {
            return file;
        }

        @Override
        public URI toUri() {
            // A class file names its source by the end of this.
            try {
                return new URI("memory", null, "/" + file, null);
            } catch (URISyntaxException impossible) {
                throw new IllegalStateException(impossible);
            }
        }

        @Override
        public boolean isNameCompatible(String name, Kind wanted) {
            return wanted == Kind.SOURCE && ("/" + file).endsWith("/" + name + ".java");
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }
    }

    /** A class file that is held in memory. */
    private static final class Compiled extends SimpleJavaFileObject {
        final String className;
        private final String code;

        Compiled(String className, String code) {
            super(URI.create("memory:/class"), Kind.CLASS);
            this.className = className;
            this.code = code;
        }

        @Override
        public InputStream openInputStream() {
            return new ByteArrayInputStream(code.getBytes(StandardCharsets.ISO_8859_1));
        }
    }

    /** Gives the compiler the libraries, and keeps the class files that it writes in memory. */
    private final class Files extends ForwardingJavaFileManager<JavaFileManager> {
        private final Map<String, Object> compiled;
        private final Map<String, ByteArrayOutputStream> classes;

        Files(Map<String, Object> compiled, Map<String, ByteArrayOutputStream> classes) {
            super(library);
            this.compiled = compiled;
            this.classes = classes;
        }

        @Override
        public Iterable<JavaFileObject> list(
                Location location, String name, Set<JavaFileObject.Kind> kinds, boolean recurse)
                throws IOException {
            // Libraries do not change, and listing their packages is much of a warm compilation.
            List<Object> key = List.of(location, name, Set.copyOf(kinds), recurse);
            Iterable<JavaFileObject> found = listings.get(key);
            if (found == null) {
                found = super.list(location, name, kinds, recurse);
                if (found.iterator().hasNext()) {
                    listings.put(key, found);
                }
            }
            if (location != StandardLocation.CLASS_PATH || compiled.isEmpty()) {
                return found;
            }
            List<JavaFileObject> all = new ArrayList<>();
            found.forEach(all::add);
            compiled.forEach((className, code) -> {
                if (className.substring(0, Math.max(0, className.lastIndexOf('.'))).equals(name)) {
                    all.add(new Compiled(className, (String) code));
                }
            });
            return all;
        }

        @Override
        public String inferBinaryName(Location location, JavaFileObject file) {
            return file instanceof Compiled own ? own.className : super.inferBinaryName(location, file);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new SimpleJavaFileObject(URI.create("memory:/class"), kind) {
                @Override
                public OutputStream openOutputStream() {
                    classes.put(name, new ByteArrayOutputStream());
                    return classes.get(name);
                }
            };
        }
    }
}
