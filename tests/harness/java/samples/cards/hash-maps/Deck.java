import java.util.*;

// A deck
public class Deck {
	private LinkedList<Card> cards = new LinkedList<Card>();

	// Sorted by suit
	public Deck() {
		for (Suit s : Suit.values())
			for (Rank r : Rank.values())
				cards.add(new Card(r, s));
	}

	public Card draw() {
		return cards.poll();
	}

	// One at a time
	public ArrayList<Card> draw(int count) {
		if (count < 0) {
			return new ArrayList<>();
		}
		ArrayList<Card> drawn = new ArrayList<>();
		while (drawn.size() < count && size() > 0) {
			drawn.add(draw());
		}
		return drawn;
	}

	public void shuffle() {
		Collections.shuffle(cards, new Random());
	}

	public int size() {
		return cards.size();
	}

	public String toString() {
		return "" + cards;
	}
}
