/** A node of a singly linked list. This file is provided: do not change it. */
public class LinearNode<T> {
    private LinearNode<T> next;
    private T element;

    /** Makes a node that holds nothing and links to nothing. */
    public LinearNode() {
        this(null);
    }

    /** Makes a node that holds the element and links to nothing. */
    public LinearNode(T element) {
        this.element = element;
    }

    /** Returns the next node, or null at the end of the list. */
    public LinearNode<T> getNext() {
        return next;
    }

    /** Links this node to the given one. */
    public void setNext(LinearNode<T> node) {
        next = node;
    }

    /** Returns the element that this node holds. */
    public T getElement() {
        return element;
    }

    /** Replaces the element that this node holds. */
    public void setElement(T element) {
        this.element = element;
    }
}
