import java.util.Comparator;
import java.util.Objects;

/** A card, as a record. */
public record Card(Rank rank, Suit suit) implements Comparable<Card> {
    private static final Comparator<Card> ORDER =
        Comparator.comparing(Card::suit).thenComparing(Card::rank);

    public Card {
        Objects.requireNonNull(rank, "rank");
        Objects.requireNonNull(suit, "suit");
    }

    public Rank getRank() {
        return rank;
    }

    public Suit getSuit() {
        return suit;
    }

    @Override
    public int compareTo(Card other) {
        return ORDER.compare(this, other);
    }

    @Override
    public int hashCode() {
        return Objects.hash(rank, suit);
    }

    @Override
    public String toString() {
        return "" + rank + suit;
    }
}
