import functools
import inspect
import itertools
import sys
import weakref


class Shelf:
    made = weakref.WeakSet()

    def __init__(self):
        self._notes = {}
        self.made.add(self)

    def put(self, owner, note):
        self._notes[owner] = note

    def get(self, owner):
        return self._notes[owner]


def squares(count):
    return (n * n for n in range(count))


def twice(items):
    items = list(items)
    return items + items


def read_all():
    return sys.stdin.read()


def checked(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        for value, kind in zip(arguments, function.__annotations__.values()):
            if not isinstance(value, kind):
                raise TypeError
        return function(*arguments)

    return wrapper


def shown(cls):
    cls.__repr__ = lambda self: f"{cls.__name__}({self.size})"
    return cls
