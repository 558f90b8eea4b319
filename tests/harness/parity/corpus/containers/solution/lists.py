from collections import ChainMap, Counter, OrderedDict, UserList, defaultdict, deque
from types import MappingProxyType, SimpleNamespace


def sort_in_place(items):
    items.sort()


def sorted_copy(items):
    return sorted(items)


def transpose(grid):
    for i in range(len(grid)):
        for j in range(i):
            grid[i][j], grid[j][i] = grid[j][i], grid[i][j]


def make_grid(size):
    return [[0] * size for _ in range(size)]


def restock(stock, item):
    stock[item] = stock.get(item, 0) + 1
    return stock


def drop_empty(stock):
    for key in [key for key, count in stock.items() if not count]:
        del stock[key]


def tally(words):
    return Counter(words)


def index(words):
    found = defaultdict(list)
    for word in words:
        found[word[0]].append(word)
    return found


def recent(items):
    return deque(items, maxlen=3)


def touch(cache, key):
    cache.move_to_end(key)


def names(stock):
    return stock.keys()


def frozen(stock):
    return MappingProxyType(stock)


def settings(defaults):
    return ChainMap({}, defaults), SimpleNamespace(debug=False), UserList([1])


def invert(buffer):
    buffer[:] = bytes(255 - byte for byte in buffer)


def ring():
    items = [1]
    items.append(items)
    return items


def collect(item, into=None):
    into = [] if into is None else into
    into.append(item)
    return into


class Shelf:
    def __init__(self, books):
        self._books = list(books)
        self.tags = set()

    def add(self, book):
        self._books.append(book)

    def books(self):
        return list(self._books)


class History(list):
    def latest(self):
        return self[-1]


class Lenient(dict):
    def __missing__(self, key):
        return key.upper()
