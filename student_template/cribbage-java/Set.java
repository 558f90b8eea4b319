/** Elements of any type, in no particular order, kept in a singly linked list. */
public class Set<T> {
    private LinearNode<T> setStart;

    /** Makes an empty set. */
    public Set() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Puts the element in a new node of the list. */
    public void add(T element) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the number of elements. */
    public int getLength() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the element in node i, counting from 0. */
    public T getElement(int i) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns whether some element equals the given one. */
    public boolean contains(T element) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the elements, separated by spaces. */
    @Override
    public String toString() {
        throw new UnsupportedOperationException("Not written yet.");
    }
}
