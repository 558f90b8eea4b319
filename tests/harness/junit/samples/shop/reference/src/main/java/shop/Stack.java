package shop;

public class Stack<T> {
    private final java.util.List<T> items = new java.util.ArrayList<>();

    public void push(T item) {
        items.add(item);
    }

    public T pop() {
        return items.remove(items.size() - 1);
    }

    public int size() {
        return Prices.check(items.size());
    }
}
