import java.util.*;

/*
 * A set that keeps its items in the order they came.
 */
public class Set<E>
{
	private LinearNode setStart;

	// Starts with no nodes
	public Set()
	{
		setStart = null;
	}

	// Walks to the end, and hangs a new node there
	public void add(E item)
	{
		LinearNode fresh = new LinearNode(item);
		if (setStart == null)
			setStart = fresh;
		else
		{
			LinearNode last = setStart;
			while (last.getNext() != null)
				last = last.getNext();
			last.setNext(fresh);
		}
	}

	public int getLength()
	{
		// one step for each node
		int count = 0;
		for (LinearNode at = setStart; at != null; at = at.getNext()) count++;
		return count;
	}

	// The item at a position
	public E getElement(int index)
	{
		LinearNode at = setStart;
		for (int i=0; i<index; i++)
			at = at.getNext();
		return (E) at.getElement();
	}

	// Whether an equal item is here
	public boolean contains(E item)
	{
		for (int i=0; i<getLength(); i++)
			if (Objects.equals(getElement(i), item))
				return true;
		return false;
	}

	public String toString()
	{
		String text = "";
		for (int i=0; i<getLength(); i++)
			text += getElement(i) + " ";
		return text;
	}

	public static void main(String[] args)
	{
		System.out.println(new Set<String>());
	}
}
