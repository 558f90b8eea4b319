import java.util.List;
import java.util.stream.IntStream;

/** Adds up the rules over the subsets. */
public class Counter {
  private final PowerSet<Card> cardps;
  private final Card starter;

  public Counter(Card[] hand, Card starter) {
    this.cardps = new PowerSet<>(hand);
    this.starter = starter;
  }

  /** Only the longest runs score. */
  public int countPoints() {
    List<Group> groups =
        IntStream.range(0, cardps.getLength()).mapToObj(i -> Group.of(cardps.getSet(i))).toList();
    int longest = groups.stream().mapToInt(Group::run).max().orElse(0);
    return groups.stream()
        .mapToInt(
            group -> {
              int run = group.run() == longest ? longest : 0;
              return run + group.points(starter);
            })
        .sum();
  }
}
