import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A pile with a value. */
public class BlackjackHand extends Pile {
    private static final Map<Rank, Integer> CARD_VALUES;
    private static final int MAX_VALUE = 21;

    static {
        int[] values = {2,3,4,5,6,7,8,9,10,10,10,10,11};
        Map<Rank, Integer> table = new TreeMap<>();
        for (Rank rank : Rank.values()) {
            table.put(rank, values[rank.ordinal()]);
        }
        CARD_VALUES = Map.copyOf(table);
    }

    public BlackjackHand(Card first, Card second) {
        pile().add(first);
        pile().add(second);
    }

    public void addCard(Card card) {
        if (getValue() < MAX_VALUE) {
            pile().add(card);
        }
    }

    public static Map<Rank, Integer> getCardValues() {
        return new TreeMap<>(CARD_VALUES);
    }

    public List<Card> getCards() {
        return new ArrayList<>(pile());
    }

    /** Lowers one ace after another while the hand is bust. */
    public int getValue() {
        int value = pile().stream().map(Card::rank).mapToInt(CARD_VALUES::get).sum();
        for (Card card : pile()) {
            value -= card.rank() == Rank.ACE && value > MAX_VALUE ? 10 : 0;
        }
        return value;
    }
}
