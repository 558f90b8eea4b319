import java.io.*;
import java.math.*;
import java.nio.file.*;
import java.time.LocalDate;
import java.util.*;
import java.util.function.*;

public class Lab {
    public static final int MAX_SIZE = 3;
    public static int calls;
    private static List<Integer> kept = new ArrayList<>();
    private static int[] keptArray;

    public static int nextCall() { return ++calls; }
    public static String toHTMLText() { return "html"; }
    private static String secretWord() { return "secret"; }
    public static Object same(Object value) { return value; }
    public static boolean isLiteral(String text) { return text == "H"; }

    public static String kind(int value) { return "int"; }
    public static String kind(long value) { return "long"; }
    public static String kind(double value) { return "double"; }
    public static String kind(boolean value) { return "boolean"; }
    public static String kind(String value) { return "String"; }
    public static String kind(char value) { return "char"; }
    public static String kind(int[] value) { return "int[]"; }
    public static String kind(String[] value) { return "String[]"; }
    public static String kind(Object value) { return "Object"; }
    public static int sum(int... numbers) { return Arrays.stream(numbers).sum(); }
    public static double ratio(double top, double bottomPart) { return top / bottomPart; }
    public static char upper(char letter) { return Character.toUpperCase(letter); }
    public static BigInteger square(BigInteger value) { return value.pow(2); }
    public static BigDecimal half(BigDecimal value) { return value.divide(BigDecimal.valueOf(2)); }
    public static LocalDate tomorrow(LocalDate day) { return day.plusDays(1); }

    public static void sort(int[] numbers) { Arrays.sort(numbers); }
    public static int[][] mark(int[][] grid) { grid[1][0] = 9; return grid; }
    public static void keep(List<Integer> numbers) { kept = numbers; }
    public static void keepArray(int[] numbers) { keptArray = numbers; }
    public static int firstKept() { return keptArray[0]; }
    public static List<Integer> leak() { return kept; }
    public static void grow() { kept.add(kept.size()); }
    public static String shown() { return kept.toString(); }
    public static double total(List<Double> numbers) { double t = 0; for (double n : numbers) t += n; return t; }
    public static void pop(Deque<Integer> stack) { stack.pop(); }
    public static void count(Map<String, List<Integer>> tally) { tally.get("a").add(2); tally.put("b", null); }
    public static void trim(TreeSet<Integer> numbers) { numbers.pollFirst(); }
    public static Set<List<Integer>> pairs() { return Set.of(List.of(1, 2)); }
    public static Set<Map.Entry<String, Integer>> entries() { return new TreeMap<>(Map.of("a", 1)).entrySet(); }
    public static List<Integer> fixed() { return Arrays.asList(1, 2); }
    public static List<Integer> guarded() { return Collections.unmodifiableList(kept); }
    public static List<Integer> window() { return kept.subList(0, kept.size()); }
    public static List<Integer> staleWindow() { List<Integer> view = window(); grow(); return view; }

    public static int twice(IntUnaryOperator step, int start) { return step.applyAsInt(step.applyAsInt(start)); }
    public static Function<Integer, Integer> adder(int amount) { return value -> value + amount; }
    public static void tell(Listener listener) { listener.onChange("news"); }
    public interface Listener { void onChange(String text); }

    public static void greet() { System.out.println("Hello, " + new Scanner(System.in).nextLine() + " ♠"); }
    public static void printDirectly() throws IOException { new FileOutputStream(FileDescriptor.out).write(new byte[9]); }
    public static void trace() { new Exception("look").printStackTrace(); }
    public static String read(Path file) throws IOException { return Files.readString(file); }
    public static void write(String file) throws IOException { Files.writeString(Path.of(file), "written"); }
    public static String setting(String value) { return System.setProperty("lab", value); }

    public static int parse(String text) { return Integer.parseInt(text.strip()); }
    public static int divide(int top, int bottom) { return top / bottom; }
    public static int at(List<Integer> numbers, int index) { return numbers.get(index); }
    public static void overdraw() throws Overdrawn { throw new Overdrawn(5); }
    public static void later() { throw new UnsupportedOperationException(); }
    public static class Overdrawn extends IllegalArgumentException {
        public final int amount;
        Overdrawn(int amount) { super("short by " + amount); this.amount = amount; }
    }
}
