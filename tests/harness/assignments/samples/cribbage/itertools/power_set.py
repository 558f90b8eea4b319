"""The power set, from the standard library's combinations."""

from itertools import chain, combinations

from set import Set


def _as_set(elements) -> Set:
    """Copy `elements` into a Set."""
    result = Set()
    for element in elements:
        result.add(element)
    return result


class PowerSet:
    """Subsets in order of size."""

    def __init__(self, elements=()) -> None:
        """Take the combinations of every size."""
        by_size = (combinations(elements, size) for size in range(len(elements) + 1))
        self._set = list(map(_as_set, chain.from_iterable(by_size)))

    def get_length(self) -> int:
        """Count the subsets."""
        return len(self._set)

    def get_set(self, i: int) -> Set:
        """Look up subset `i`."""
        return self._set[i]
