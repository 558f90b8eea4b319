/** The thirteen ranks of playing cards, lowest first. */
public enum Rank {
    TWO("2"), THREE("3"), FOUR("4"), FIVE("5"), SIX("6"), SEVEN("7"), EIGHT("8"), NINE("9"),
    TEN("10"), JACK("J"), QUEEN("Q"), KING("K"), ACE("A");

    private String symbol;

    /** Keeps the symbol. Java calls this once for each constant. */
    Rank(String symbol) {
        // Write this constructor.
    }

    /** Returns the symbol, such as "10" or "J". */
    @Override
    public String toString() {
        throw new UnsupportedOperationException("Not written yet.");
    }
}
