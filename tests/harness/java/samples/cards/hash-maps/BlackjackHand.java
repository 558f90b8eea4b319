import java.util.*;

// A Blackjack hand
public class BlackjackHand {
	private static Map<Rank,Integer> CARD_VALUES = makeValues();
	private static int MAX_VALUE = 21;
	private List<Card> cards;

	private static Map<Rank,Integer> makeValues() {
		return new HashMap<Rank,Integer>() {{
			for (Rank rank : Rank.values()) {
				put(rank, Math.min(10, rank.ordinal() + 2));
			}
			put(Rank.ACE, 11);
		}};
	}

	public BlackjackHand(Card c1, Card c2) {
		cards = new Vector<>(Arrays.asList(c1, c2));
	}

	public void addCard(Card card) {
		if (getValue() < MAX_VALUE) cards.add(card);
	}

	public static Map<Rank,Integer> getCardValues() {
		return makeValues();
	}

	public List<Card> getCards() {
		return new LinkedList<>(cards);
	}

	// At most one ace can be worth 11
	public int getValue() {
		int low = 0;
		boolean soft = false;
		for (Card card : cards) {
			soft |= card.getRank() == Rank.ACE;
			low += card.getRank() == Rank.ACE ? 1 : CARD_VALUES.get(card.getRank());
		}
		return soft && low + 10 <= MAX_VALUE ? low + 10 : low;
	}

	public int size() {
		return cards.size();
	}

	public String toString() {
		return Arrays.toString(cards.toArray());
	}
}
