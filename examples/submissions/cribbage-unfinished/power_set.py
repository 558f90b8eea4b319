"""The power set, by the binary method of the handout."""

from set import Set


class PowerSet:
    """Holds one Set for each binary number."""

    def __init__(self, elements):
        """Turn each padded binary number into a subset."""
        self._set = []
        for number in range(2 ** len(elements)):
            digits = bin(number)[2:].zfill(len(elements))
            subset = Set()
            for i in range(len(elements)):
                if digits[i] == "1":
                    subset.add(elements[i])
            self._set.append(subset)

    def get_length(self):
        """How many subsets there are."""
        return len(self._set)

    def get_set(self, i):
        """The subset at index i."""
        return self._set[i]
