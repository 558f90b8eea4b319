def initials(name):
    """Return the first letter of each word.

    >>> initials("ada king")
    'AK'
    """
    return "".join(word[0] for word in name.upper().split())


def longest(words):
    """Return the longest word, or the first of several.

    >>> longest(["tea", "milk", "rice"])
    'milk'
    """
    return max(words, key=len)
