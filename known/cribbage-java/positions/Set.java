/** Elements of any type, in no particular order, kept in a singly linked list. */
public class Set<T> {
    private LinearNode<T> setStart;

    /** Makes an empty set. */
    public Set() {
        setStart = null;
    }

    /** Puts the element in a new node of the list. */
    public void add(T element) {
        if (setStart == null) {
            setStart = new LinearNode<>(element);
            return;
        }
        LinearNode<T> last = setStart;
        while (last.getNext() != null) {
            last = last.getNext();
        }
        last.setNext(new LinearNode<>(element));
    }

    /** Returns the number of elements. */
    public int getLength() {
        int length = 0;
        for (LinearNode<T> node = setStart; node != null; node = node.getNext()) {
            length++;
        }
        return length;
    }

    /** Returns the element in node i, counting from 0. */
    public T getElement(int i) {
        LinearNode<T> node = setStart;
        for (int passed = 0; passed < i; passed++) {
            node = node.getNext();
        }
        return node.getElement();
    }

    /** Returns whether some element equals the given one. */
    public boolean contains(T element) {
        for (LinearNode<T> held = setStart; held != null; held = held.getNext()) {
            if (held.getElement().equals(element)) {
                return true;
            }
        }
        return false;
    }

    /** Returns the elements, separated by spaces. */
    @Override
    public String toString() {
        String[] words = new String[getLength()];
        for (int i = 0; i < words.length; i++) {
            words[i] = String.valueOf(getElement(i));
        }
        return String.join(" ", words);
    }
}
