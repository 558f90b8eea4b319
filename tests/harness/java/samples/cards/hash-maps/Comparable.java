// The interface from the lecture
public interface Comparable<T> {
	int compareTo(T other);
}
