"""The power set, by choosing for each item in turn."""

from set import Set


class PowerSet:
    """The full set comes first, and the empty one last."""

    def __init__(self, items):
        """Explore every choice."""
        self._set = []
        self._choose(list(items), [])

    def _choose(self, undecided, chosen):
        """Go on with the next item, and then without it."""
        if undecided:
            self._choose(undecided[1:], chosen + undecided[:1])
            self._choose(undecided[1:], chosen)
            return
        self._set.append(Set())
        for item in chosen:
            self._set[-1].add(item)

    def get_length(self):
        """The number of subsets."""
        return len(self._set)

    def get_set(self, index):
        """The subset at `index`."""
        return self._set[index]
