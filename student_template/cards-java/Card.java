/** One card of a standard deck. Cards sort by suit, and then by rank. */
public class Card implements Comparable<Card> {
    private Rank rank;
    private Suit suit;

    /** Makes a card. Throws NullPointerException if the rank or the suit is null. */
    public Card(Rank rank, Suit suit) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the rank. */
    public Rank getRank() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the suit. */
    public Suit getSuit() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns less than 0 if this card sorts before the other, and more than 0 if after it. */
    @Override
    public int compareTo(Card other) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns whether the object is a card of the same rank and suit. */
    @Override
    public boolean equals(Object object) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns a hash that equal cards share. */
    @Override
    public int hashCode() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the rank and then the suit, such as "10D". */
    @Override
    public String toString() {
        throw new UnsupportedOperationException("Not written yet.");
    }
}
