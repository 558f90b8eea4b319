/**
 * A playing card. This file is provided: do not change it.
 * It does not override equals, so a card equals only itself.
 */
public class Card {
    private static final int FACE_VALUE = 10;

    private String suit;
    private String label;

    /** Makes a card from a suit (S, H, D or C) and a label (A, 2 to 10, J, Q or K). */
    public Card(String suit, String label) {
        this.suit = suit;
        this.label = label;
    }

    /** Returns S, H, D or C. */
    public String getSuit() {
        return suit;
    }

    /** Returns A, 2 to 10, J, Q or K. */
    public String getLabel() {
        return label;
    }

    /** Replaces the suit. */
    public void setSuit(String suit) {
        this.suit = suit;
    }

    /** Replaces the label. */
    public void setLabel(String label) {
        this.label = label;
    }

    /** Returns the card's place in a run, from 1 for an ace to 13 for a king. */
    public int getRunRank() {
        return switch (label) {
            case "A" -> 1;
            case "J" -> 11;
            case "Q" -> 12;
            case "K" -> 13;
            default -> Integer.parseInt(label);
        };
    }

    /** Returns what the card adds to a fifteen: 1 for an ace, 10 for a face card. */
    public int getFifteenRank() {
        return Math.min(getRunRank(), FACE_VALUE);
    }

    /** Returns text such as "10 of H". */
    @Override
    public String toString() {
        return label + " of " + suit;
    }
}
