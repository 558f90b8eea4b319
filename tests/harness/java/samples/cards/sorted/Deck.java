import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A pile that starts full. */
public class Deck extends Pile {
    /** Makes the cards in any order, and sorts them. */
    public Deck() {
        for (Rank rank : Rank.values()) {
            for (Suit suit : Suit.values()) {
                pile().add(new Card(rank, suit));
            }
        }
        Collections.sort(pile());
    }

    public Card draw() {
        try {
            return pile().remove(0);
        } catch (IndexOutOfBoundsException e) {
            return null;
        }
    }

    /** Takes a copy of the top, and then drops those cards. */
    public List<Card> draw(int count) {
        if (count <= 0) {
            return List.of();
        }
        var drawn = new ArrayList<>(pile().stream().limit(count).toList());
        pile().removeAll(drawn);
        return drawn;
    }

    public void shuffle() {
        Collections.shuffle(pile());
    }
}
