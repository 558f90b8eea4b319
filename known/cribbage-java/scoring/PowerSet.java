/** Every subset of some elements, the empty one included. */
public class PowerSet<T> {
    private Set<T>[] set;

    /** Builds all the subsets: 2 to the power of n, for n elements. */
    @SuppressWarnings("unchecked") // Java cannot make an array of Set<T>, only one of Set.
    public PowerSet(T[] elements) {
        set = new Set[1 << elements.length];
        for (int number = 0; number < set.length; number++) {
            set[number] = subset(elements, number);
        }
    }

    /** Returns the number of subsets. */
    public int getLength() {
        return set.length;
    }

    /** Returns subset i, counting from 0. */
    public Set<T> getSet(int i) {
        return set[i];
    }

    /** Returns the elements whose binary digits are 1 in the number, read from the left. */
    private Set<T> subset(T[] elements, int number) {
        Set<T> chosen = new Set<>();
        for (int position = 0; position < elements.length; position++) {
            int bit = 1 << (elements.length - 1 - position);
            if ((number & bit) != 0) {
                chosen.add(elements[position]);
            }
        }
        return chosen;
    }
}
