import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** A Go Fish hand: loose cards grouped by rank, and the ranks of the completed books. */
public class GoFishHand {
    private static final int BOOK_SIZE = 4;

    private Map<Rank, Set<Card>> cards;
    private Set<Rank> books;

    /** Starts with the given cards. Throws IllegalArgumentException if there are none. */
    public GoFishHand(Collection<Card> dealt) {
        if (dealt.isEmpty()) {
            throw new IllegalArgumentException("A hand starts with at least one card.");
        }
        cards = new TreeMap<>();
        books = new TreeSet<>();
        addCards(dealt);
    }

    /** Adds the card. The fourth card of a rank turns that rank into a book. */
    public void addCard(Card card) {
        Rank rank = card.getRank();
        cards.putIfAbsent(rank, new TreeSet<>());
        cards.get(rank).add(card);
        if (cards.get(rank).size() == BOOK_SIZE) {
            cards.remove(rank);
            books.add(rank);
        }
    }

    /** Adds each of the given cards. */
    public void addCards(Collection<Card> more) {
        for (Card card : more) {
            addCard(card);
        }
    }

    /** Returns a copy of the ranks of the books. */
    public Set<Rank> getBooks() {
        return new TreeSet<>(books);
    }

    /** Returns a deep copy of the loose cards, by rank. */
    public Map<Rank, Set<Card>> getCards() {
        Map<Rank, Set<Card>> copy = new TreeMap<>();
        for (Rank rank : cards.keySet()) {
            copy.put(rank, new TreeSet<>(cards.get(rank)));
        }
        return copy;
    }

    /** Returns how many cards the hand has of each rank that it holds, books included. */
    public Map<Rank, Integer> getRankCounts() {
        Map<Rank, Integer> counts = new TreeMap<>();
        for (Rank rank : cards.keySet()) {
            counts.put(rank, cards.get(rank).size());
        }
        for (Rank rank : books) {
            counts.put(rank, BOOK_SIZE);
        }
        return counts;
    }

    /** Removes and returns the loose cards of the rank, which may be none. */
    public Set<Card> removeCards(Rank rank) {
        return cards.containsKey(rank) ? cards.remove(rank) : new TreeSet<>();
    }

    /** Returns the number of loose cards. */
    public int size() {
        int size = 0;
        for (Set<Card> group : cards.values()) {
            size += group.size();
        }
        return size;
    }

    /** Returns two lines, such as "CARDS: {10=[10C]}" and "BOOKS: []". */
    @Override
    public String toString() {
        return "CARDS: " + cards + "\nBOOKS: " + books;
    }
}
