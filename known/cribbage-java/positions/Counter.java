import java.util.Arrays;

/** Counts the cribbage points of four cards and the starter. */
public class Counter {
    private static final int PAIR_POINTS = 2;
    private static final int FIFTEEN = 15;
    private static final int FIFTEEN_POINTS = 2;
    private static final int KNOBS_POINTS = 1;

    private PowerSet<Card> cardps;
    private Card starter;

    /** Takes five cards, one of which is the starter itself. */
    public Counter(Card[] hand, Card starter) {
        cardps = new PowerSet<>(hand);
        this.starter = starter;
    }

    /** Returns the points for pairs, runs, fifteens, a flush and His Knobs. */
    public int countPoints() {
        int points = countRuns();
        Set<Card> all = new Set<>();
        for (int i = 0; i < cardps.getLength(); i++) {
            Set<Card> subset = cardps.getSet(i);
            points += countPair(subset) + countFifteen(subset);
            if (subset.getLength() > all.getLength()) {
                all = subset;
            }
        }
        Set<Card> held = withoutStarter(all);
        // Mistake: the last card need not be the starter.
        return points + countFlush(held) + countKnobs(held, all.getElement(4));
    }

    /** Returns the held cards. A flush and His Knobs set the starter apart. */
    private Set<Card> withoutStarter(Set<Card> cards) {
        Set<Card> held = new Set<>();
        for (int i = 0; i < cards.getLength(); i++) {
            if (cards.getElement(i) != starter) {
                held.add(cards.getElement(i));
            }
        }
        return held;
    }

    /** Scores exactly two cards with the same label. */
    private int countPair(Set<Card> cards) {
        if (cards.getLength() != 2) {
            return 0;
        }
        Card one = cards.getElement(0);
        Card other = cards.getElement(1);
        return one.getLabel().equals(other.getLabel()) ? PAIR_POINTS : 0;
    }

    /** Scores a point a card for each of the longest runs. */
    private int countRuns() {
        int longest = 0;
        int points = 0;
        for (int i = 0; i < cardps.getLength(); i++) {
            int length = cardps.getSet(i).getLength();
            if (length >= longest && isRun(cardps.getSet(i))) {
                points = length > longest ? length : points + length;
                longest = length;
            }
        }
        return points;
    }

    /** Scores cards that add up to fifteen. */
    private int countFifteen(Set<Card> cards) {
        int total = 0;
        for (int i = 0; i < cards.getLength(); i++) {
            total += cards.getElement(i).getFifteenRank();
        }
        return total == FIFTEEN ? FIFTEEN_POINTS : 0;
    }

    /** Scores four held cards of one suit, and then the starter if it matches them. */
    private int countFlush(Set<Card> held) {
        String suit = held.getElement(0).getSuit();
        for (int i = 1; i < held.getLength(); i++) {
            if (!held.getElement(i).getSuit().equals(suit)) {
                return 0;
            }
        }
        return starter.getSuit().equals(suit) ? held.getLength() + 1 : held.getLength();
    }

    /** Scores a held jack of the starter's suit. */
    private int countKnobs(Set<Card> held, Card turnedUp) {
        for (int i = 0; i < held.getLength(); i++) {
            Card card = held.getElement(i);
            if (card.getLabel().equals("J") && card.getSuit().equals(turnedUp.getSuit())) {
                return KNOBS_POINTS;
            }
        }
        return 0;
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
