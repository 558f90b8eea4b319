import java.util.Objects;

// A card
public class Card implements Comparable<Card> {
	private Rank rank;
	private Suit suit;

	public Card(Rank rank, Suit suit) {
		this.rank = Objects.requireNonNull(rank);
		this.suit = Objects.requireNonNull(suit);
	}

	public Rank getRank() { return rank; }
	public Suit getSuit() { return suit; }

	public int compareTo(Card c) {
		return 100 * (suit.ordinal() - c.suit.ordinal()) + rank.ordinal() - c.rank.ordinal();
	}

	// Check, cast, compare
	public boolean equals(Object obj) {
		if (!(obj instanceof Card)) {
			return false;
		}
		return compareTo((Card) obj) == 0;
	}

	public int hashCode() {
		return Objects.hash(rank, suit);
	}

	public String toString() {
		return String.format("%s%s", rank, suit);
	}
}
