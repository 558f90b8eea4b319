/** The four suits of playing cards, lowest first. */
public enum Suit {
    CLUBS("C"), DIAMONDS("D"), HEARTS("H"), SPADES("S");

    private String symbol;

    /** Keeps the symbol. Java calls this once for each constant. */
    Suit(String symbol) {
        // Write this constructor.
    }

    /** Returns the symbol, such as "C". */
    @Override
    public String toString() {
        throw new UnsupportedOperationException("Not written yet.");
    }
}
