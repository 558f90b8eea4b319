import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** A Blackjack hand. It starts with two cards, and takes more while it is worth less than 21. */
public class BlackjackHand {
    private static final Map<Rank, Integer> CARD_VALUES = new EnumMap<>(Rank.class);
    private static final int MAX_VALUE = 21;
    private static final int ACE_DROP = 10; // an ace counted as 1 instead of 11

    static {
        for (Rank rank : Rank.values()) {
            CARD_VALUES.put(rank, rank == Rank.ACE ? 11 : Math.min(rank.ordinal() + 2, 10));
        }
    }

    private List<Card> cards;
    private int aces;

    /** Starts with the first card and then the second. */
    public BlackjackHand(Card first, Card second) {
        cards = new ArrayList<>(List.of(first, second));
        countAce(first);
        countAce(second);
    }

    /** Adds the card at the end, unless the hand is already worth 21 or more. */
    public void addCard(Card card) {
        if (getValue() < MAX_VALUE) {
            cards.add(card);
        }
        countAce(card); // Mistake: an ace is counted even if the hand refused it.
    }

    private void countAce(Card card) {
        aces += card.getRank() == Rank.ACE ? 1 : 0;
    }

    /** Returns a copy of the value of each rank. */
    public static Map<Rank, Integer> getCardValues() {
        return new EnumMap<>(CARD_VALUES);
    }

    /** Returns a copy of the cards, in the order they came. */
    public List<Card> getCards() {
        return new ArrayList<>(cards);
    }

    /** Returns the highest total that is at most 21, or else the lowest total. */
    public int getValue() {
        int value = 0;
        for (Card card : cards) {
            value += CARD_VALUES.get(card.getRank());
        }
        // Every ace starts at 11, and drops to 1 only while the hand is over the limit.
        for (int i = 0; i < aces && value > MAX_VALUE; i++) {
            value -= ACE_DROP;
        }
        return value;
    }

    /** Returns the number of cards. */
    public int size() {
        return cards.size();
    }

    /** Returns the cards in order, such as "[AS, 10D]". */
    @Override
    public String toString() {
        return cards.toString();
    }
}
