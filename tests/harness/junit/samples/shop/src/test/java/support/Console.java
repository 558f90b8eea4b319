package support;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;

public class Console {
    public static String of(Runnable action) {
        PrintStream original = System.out;
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        System.setOut(new PrintStream(output));
        action.run();
        System.setOut(original);
        return output.toString().strip();
    }
}
