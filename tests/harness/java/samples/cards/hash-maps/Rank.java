// The ranks
public enum Rank {
	TWO, THREE, FOUR, FIVE, SIX, SEVEN, EIGHT, NINE, TEN,
	JACK("J"),
	QUEEN("Q"),
	KING("K"),
	ACE("A");

	private final String symbol;

	private Rank() {
		symbol = Integer.toString(ordinal() + 2);
	}

	private Rank(String letter) {
		symbol = letter;
	}

	public String toString() {
		return symbol;
	}
}
