import java.util.List;

/** The cards that have not been drawn yet, top card first. */
public class Deck {
    private List<Card> cards;

    /** Makes a deck of all 52 cards, in sorted order. */
    public Deck() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Removes and returns the top card, or returns null if there is none. */
    public Card draw() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Removes up to count cards from the top, and returns them in order. */
    public List<Card> draw(int count) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Puts the remaining cards in a random order. */
    public void shuffle() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the number of cards left. */
    public int size() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the cards from the top, such as "[2C, 3C]". */
    @Override
    public String toString() {
        throw new UnsupportedOperationException("Not written yet.");
    }
}
