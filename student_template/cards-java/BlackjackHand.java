import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A Blackjack hand. It starts with two cards, and takes more while it is worth less than 21. */
public class BlackjackHand {
    // Fill this in a static block, or give it the result of a private static method.
    private static final Map<Rank, Integer> CARD_VALUES = new HashMap<>();
    private static final int MAX_VALUE = 21;

    private List<Card> cards;

    /** Starts with the first card and then the second. */
    public BlackjackHand(Card first, Card second) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Adds the card at the end, unless the hand is already worth 21 or more. */
    public void addCard(Card card) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns a copy of the value of each rank. */
    public static Map<Rank, Integer> getCardValues() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns a copy of the cards, in the order they came. */
    public List<Card> getCards() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the highest total that is at most 21, or else the lowest total. */
    public int getValue() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the number of cards. */
    public int size() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the cards in order, such as "[AS, 10D]". */
    @Override
    public String toString() {
        throw new UnsupportedOperationException("Not written yet.");
    }
}
