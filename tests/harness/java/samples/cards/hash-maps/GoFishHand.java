import java.util.*;

// A Go Fish hand
public class GoFishHand {
	private static final int BOOK_SIZE = 4;
	private HashMap<Rank, Set<Card>> cards = new HashMap<>();
	private HashSet<Rank> books = new HashSet<>();

	public GoFishHand(Collection<Card> cards) {
		if (cards.size() == 0) throw new IllegalArgumentException();
		addCards(cards);
	}

	// Makes a book when it can
	public void addCard(Card card) {
		Set<Card> group = cards.computeIfAbsent(card.getRank(), r -> new HashSet<>());
		if (group.add(card) && group.size() == BOOK_SIZE) {
			books.add(card.getRank());
			cards.values().remove(group);
		}
	}

	public void addCards(Collection<Card> cards) {
		cards.forEach(this::addCard);
	}

	public Set<Rank> getBooks() {
		return new HashSet<>(books);
	}

	// Copies the inner sets too
	public Map<Rank, Set<Card>> getCards() {
		Map<Rank, Set<Card>> copy = new HashMap<>(cards);
		copy.replaceAll((rank, group) -> new HashSet<>(group));
		return copy;
	}

	// Books count in full
	public Map<Rank, Integer> getRankCounts() {
		Map<Rank, Integer> counts = new HashMap<>();
		cards.forEach((rank, group) -> counts.put(rank, group.size()));
		books.forEach(rank -> counts.put(rank, BOOK_SIZE));
		return counts;
	}

	public Set<Card> removeCards(Rank rank) {
		return cards.containsKey(rank) ? cards.remove(rank) : Collections.emptySet();
	}

	public int size() {
		return cards.values().stream().mapToInt(Set::size).sum();
	}

	public String toString() {
		return String.format("CARDS: %s%nBOOKS: %s", cards, books);
	}
}
