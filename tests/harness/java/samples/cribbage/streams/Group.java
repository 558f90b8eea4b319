import java.util.ArrayList;
import java.util.List;

/** One subset of a hand. */
record Group(List<Card> cards) {
  static Group of(Set<Card> subset) {
    var cards = new ArrayList<Card>();
    for (int i = 0; i < subset.getLength(); i++) {
      cards.add(subset.getElement(i));
    }
    cards.sort((a, b) -> a.getRunRank() - b.getRunRank());
    return new Group(cards);
  }

  int run() {
    for (int i = 1; i < cards.size(); i++) {
      if (cards.get(i).getRunRank() != cards.get(0).getRunRank() + i) return 0;
    }
    return cards.size() < 3 ? 0 : cards.size();
  }

  int points(Card starter) {
    int fifteen = cards.stream().mapToInt(Card::getFifteenRank).sum() == 15 ? 2 : 0;
    long matching = cards.stream().filter(c -> c.getSuit().equals(starter.getSuit())).count();
    boolean held = !cards.contains(starter);
    return fifteen + switch (cards.size()) {
      case 1 -> held && matching == 1 && cards.get(0).getRunRank() == 11 ? 1 : 0;
      case 2 -> cards.get(0).getRunRank() == cards.get(1).getRunRank() ? 2 : 0;
      case 4 -> {
        boolean flush = held && cards.stream().map(Card::getSuit).distinct().count() == 1;
        yield flush ? 4 + (int) matching / 4 : 0;
      }
      default -> 0;
    };
  }
}
