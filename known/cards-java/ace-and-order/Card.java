import java.util.Objects;

/** One card of a standard deck. Cards sort by suit, and then by rank. */
public class Card { // Mistake: it is not Comparable, so no TreeSet or sort takes it.
    private Rank rank;
    private Suit suit;

    /** Makes a card. Throws NullPointerException if the rank or the suit is null. */
    public Card(Rank rank, Suit suit) {
        if (rank == null || suit == null) {
            throw new NullPointerException("A card needs both a rank and a suit.");
        }
        this.rank = rank;
        this.suit = suit;
    }

    /** Returns the rank. */
    public Rank getRank() {
        return rank;
    }

    /** Returns the suit. */
    public Suit getSuit() {
        return suit;
    }

    /** Returns less than 0 if this card sorts before the other, and more than 0 if after it. */
    public int compareTo(Card other) {
        int bySuit = suit.compareTo(other.suit);
        int byRank = rank.compareTo(other.rank);
        return bySuit != 0 ? bySuit : byRank;
    }

    /** Returns whether the object is a card of the same rank and suit. */
    @Override
    public boolean equals(Object object) {
        return object instanceof Card other && rank == other.rank && suit == other.suit;
    }

    /** Returns a hash that equal cards share. */
    @Override
    public int hashCode() {
        return Objects.hash(rank, suit);
    }

    /** Returns the rank and then the suit, such as "10D". */
    @Override
    public String toString() {
        return rank.toString() + suit.toString();
    }
}
