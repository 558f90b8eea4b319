import java.util.*;

public class WordBag<T> implements Iterable<T>, Comparable<WordBag<T>> {
    public enum Mood { CALM, LOUD { @Override public String toString() { return "!"; } } }

    private final List<T> heldItems = new ArrayList<>();
    private String label = "none";

    public WordBag() {}
    public WordBag(Collection<T> items) { heldItems.addAll(items); }
    public WordBag(WordBag<T> other) { this(other.heldItems); }

    public String getLabel() { return label; }
    public void setLabel(String label) { this.label = label; }
    public int size() { return heldItems.size(); }
    public boolean isEmpty() { return heldItems.isEmpty(); }
    public T get(int index) { return heldItems.get(index); }
    public boolean contains(T item) { return heldItems.contains(item); }
    public Iterator<T> iterator() { return heldItems.iterator(); }
    public int compareTo(WordBag<T> other) { return 7 * (size() - other.size()); }
    public boolean equals(Object other) { return other instanceof WordBag<?> bag && heldItems.equals(bag.heldItems); }
    public int hashCode() { return heldItems.hashCode(); }
    public String toString() { return "Bag" + heldItems; }
}

class Sack extends WordBag<String> {}

record Point(int x, int y) {}
