import java.util.*;

// Scores a hand of cribbage
public class Counter
{
	private PowerSet cardps;
	private Card starter;

	public Counter(Card[] hand, Card starter)
	{
		this.starter = starter;
		this.cardps = new PowerSet(hand);
	}

	// Looks at each subset once
	public int countPoints()
	{
		int total = 0, runPoints[] = new int[6];
		for (int i=0; i<cardps.getLength(); i++)
		{
			Set group = cardps.getSet(i);
			int sum = 0;
			for (int j=0; j<group.getLength(); j++)
				sum += at(group, j).getFifteenRank();
			if (sum == 15) total += 2;
			if (isRun(group)) runPoints[group.getLength()] += group.getLength();
			switch (group.getLength())
			{
			case 2:
				if (at(group, 0).getLabel() == at(group, 1).getLabel())
					total += 2;
				break;
			case 4:
				if (!group.contains(starter))
					total += heldPoints(group);
				break;
			}
		}
		System.out.println("before runs: " + total);
		for (int length=5; length>=3; length--)
			if (runPoints[length] > 0)
				return total + runPoints[length];
		return total;
	}

	private Card at(Set group, int index)
	{
		return (Card) group.getElement(index);
	}

	// Flush and His Knobs
	private int heldPoints(Set held)
	{
		int knobs = 0;
		boolean flush = true;
		for (int i=0; i<4; i++)
		{
			Card c = at(held, i);
			flush &= c.getSuit() == at(held, 0).getSuit();
			if (c.getLabel() == "J" && c.getSuit() == starter.getSuit())
				knobs = 1;
		}
		if (!flush)
			return knobs;
		else if (at(held, 0).getSuit() == starter.getSuit())
			return knobs + 5;
		else
			return knobs + 4;
	}

	private boolean isRun(Set group)
	{
		TreeSet<Integer> ranks = new TreeSet<>();
		for (int i=0; i<group.getLength(); i++)
			ranks.add(at(group, i).getRunRank());
		int size = group.getLength();
		return size >= 3 && ranks.size() == size && ranks.last() - ranks.first() == size - 1;
	}
}
