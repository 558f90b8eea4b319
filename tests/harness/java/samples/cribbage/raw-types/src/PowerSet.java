// All subsets, from padded binary numbers
public class PowerSet<T>
{
	private Set[] set;

	// Each digit 1 picks an element
	public PowerSet(T[] elements)
	{
		int n = elements.length;
		set = new Set[(int) Math.pow(2, n)];
		for (int i=0; i<set.length; i++)
		{
			String digits = Integer.toBinaryString(i);
			while (digits.length() < n)
				digits = "0" + digits;
			set[i] = new Set();
			for (int j=0; j<n; j++)
				if (digits.charAt(j) == '1')
					set[i].add(elements[j]);
		}
	}

	public int getLength() { return set.length; }
	public Set getSet(int i) { return set[i]; }
}
