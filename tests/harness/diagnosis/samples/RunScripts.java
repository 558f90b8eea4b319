import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;

/** Compiles each folder that it is given, and runs its class Scripts. One JVM serves them all. */
public class RunScripts {
    public static void main(String[] folders) throws Exception {
        for (String name : folders) {
            File folder = new File(name);
            List<String> arguments = new ArrayList<>(List.of("-proc:none"));
            for (File file : folder.listFiles((parent, each) -> each.endsWith(".java"))) {
                arguments.add(file.getPath());
            }
            String[] command = arguments.toArray(new String[0]);
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, command) != 0) {
                System.exit(1);
            }
            try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toURI().toURL()})) {
                loader.loadClass("Scripts").getMethod("runAll").invoke(null);
            }
        }
    }
}
