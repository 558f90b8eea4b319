import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A linked collection, read through streams. */
public final class Set<T> {
  private static final String SEPARATOR = " ";

  private LinearNode<T> setStart = null;

  /** Adds at the front. */
  public void add(final T element) {
    var node = new LinearNode<T>();
    node.setElement(element);
    node.setNext(this.setStart);
    this.setStart = node;
  }

  public int getLength() {
    return (int) elements().count();
  }

  public T getElement(int i) {
    return elements().skip(i).findFirst().orElseThrow();
  }

  public boolean contains(Object element) {
    return elements().anyMatch(e -> e.equals(element));
  }

  @Override
  public String toString() {
    return elements()
        .map(String::valueOf)
        .collect(Collectors.joining(SEPARATOR));
  }

  private Stream<T> elements() {
    return Stream.iterate(setStart, Objects::nonNull, LinearNode::getNext)
        .map(LinearNode::getElement);
  }
}
