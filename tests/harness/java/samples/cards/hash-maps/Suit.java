// The suits
public enum Suit {
	CLUBS, DIAMONDS, HEARTS, SPADES;

	private final String symbol = name().substring(0, 1);

	public String toString() {
		return symbol;
	}
}
