/** All subsets 🂡, by doubling. */
public class PowerSet<T> {
  private final Set<T>[] set;

  /** Each element makes a second copy of every subset so far. */
  @SuppressWarnings("unchecked")
  public PowerSet(T... elements) {
    set = (Set<T>[]) new Set<?>[1 << elements.length];
    set[0] = new Set<>();
    int made = 1;
    for (T element : elements) {
      for (int i = 0; i < made; i++) {
        set[made + i] = new Set<>();
        for (int j = 0; j < set[i].getLength(); j++) {
          set[made + i].add(set[i].getElement(j));
        }
        set[made + i].add(element);
      }
      made *= 2;
    }
  }

  public int getLength() {
    return set.length;
  }

  public Set<T> getSet(int i) {
    return set[i];
  }
}
