import java.util.Collection;
import java.util.Map;
import java.util.Set;

/** A Go Fish hand: loose cards grouped by rank, and the ranks of the completed books. */
public class GoFishHand {
    private static final int BOOK_SIZE = 4;

    private Map<Rank, Set<Card>> cards;
    private Set<Rank> books;

    /** Starts with the given cards. Throws IllegalArgumentException if there are none. */
    public GoFishHand(Collection<Card> dealt) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Adds the card. The fourth card of a rank turns that rank into a book. */
    public void addCard(Card card) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Adds each of the given cards. */
    public void addCards(Collection<Card> more) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns a copy of the ranks of the books. */
    public Set<Rank> getBooks() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns a deep copy of the loose cards, by rank. */
    public Map<Rank, Set<Card>> getCards() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns how many cards the hand has of each rank that it holds, books included. */
    public Map<Rank, Integer> getRankCounts() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Removes and returns the loose cards of the rank, which may be none. */
    public Set<Card> removeCards(Rank rank) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the number of loose cards. */
    public int size() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns two lines, such as "CARDS: {10=[10C]}" and "BOOKS: []". */
    @Override
    public String toString() {
        throw new UnsupportedOperationException("Not written yet.");
    }
}
