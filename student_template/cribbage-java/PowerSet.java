/** Every subset of some elements, the empty one included. */
public class PowerSet<T> {
    private Set<T>[] set;

    /** Builds all the subsets: 2 to the power of n, for n elements. */
    public PowerSet(T[] elements) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the number of subsets. */
    public int getLength() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns subset i, counting from 0. */
    public Set<T> getSet(int i) {
        throw new UnsupportedOperationException("Not written yet.");
    }
}
