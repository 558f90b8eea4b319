import java.util.ArrayList;
import java.util.List;

/** What a deck and a Blackjack hand have in common. */
abstract class Pile {
    private final List<Card> cards = new ArrayList<>();

    protected List<Card> pile() {
        return cards;
    }

    public int size() {
        return cards.size();
    }

    @Override
    public String toString() {
        return cards.toString();
    }
}
