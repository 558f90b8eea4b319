"""Filling a Set, and reading a Set or a PowerSet as sorted lists, since their order is free."""


def filled(collection, elements):
    for element in elements:
        collection.add(element)
    return collection


def elements_of(collection):
    return sorted(collection.get_element(i) for i in range(collection.get_length()))


def words_of(collection):
    """What lies between the single spaces of `str(collection)`. Spaces at its ends are free."""
    return sorted(str(collection).strip(" ").split(" "))


def subsets_of(power_set):
    return sorted(elements_of(power_set.get_set(i)) for i in range(power_set.get_length()))
