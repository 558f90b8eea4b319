import java.util.Arrays;

/** Counts the cribbage points of four cards and the starter. */
public class Counter {
    private PowerSet<Card> cardps;
    private Card starter;

    /** Takes five cards, one of which is the starter itself. */
    public Counter(Card[] hand, Card starter) {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns the points for pairs, runs, fifteens, a flush and His Knobs. */
    public int countPoints() {
        throw new UnsupportedOperationException("Not written yet.");
    }

    /** Returns whether all of the cards form one run of three or more. */
    private boolean isRun(Set<Card> cards) {
        int[] ranks = new int[cards.getLength()];
        for (int i = 0; i < ranks.length; i++) {
            ranks[i] = cards.getElement(i).getRunRank();
        }
        Arrays.sort(ranks);
        for (int i = 1; i < ranks.length; i++) {
            if (ranks[i] != ranks[i - 1] + 1) {
                return false;
            }
        }
        return ranks.length >= 3;
    }
}
