import asyncio
import contextlib
import functools
import itertools
import re
from concurrent.futures import ThreadPoolExecutor


def naturals():
    yield from itertools.count()


def chunks(items, size):
    iterator = iter(items)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk


def averager():
    total = count = 0
    value = yield
    while value is not None:
        total, count = total + value, count + 1
        value = yield total / count
    return count


def evens(items):
    return filter(lambda item: item % 2 == 0, items)


def compose(*functions):
    return lambda value: functools.reduce(lambda acc, f: f(acc), reversed(functions), value)


def curry(function, given=()):
    if len(given) == function.__code__.co_argcount:
        return function(*given)
    return lambda value: curry(function, (*given, value))


def sort_by(items, key):
    return sorted(items, key=key)


def memoize(function):
    known = {}

    @functools.wraps(function)
    def wrapper(*args):
        if args not in known:
            known[args] = function(*args)
        return known[args]

    wrapper.known = known
    return wrapper


def retry(times, errors=(Exception,)):
    def decorate(function):
        def wrapper(*args, **keys):
            for _ in range(times - 1):
                with contextlib.suppress(*errors):
                    return function(*args, **keys)
            return function(*args, **keys)

        return wrapper

    return decorate


@contextlib.contextmanager
def tagged(log, name):
    log.append(f"<{name}>")
    try:
        yield name.upper()
    finally:
        log.append(f"</{name}>")


class Ignore:
    def __init__(self, kind):
        self.kind, self.caught = kind, None

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.caught = error
        return kind is not None and issubclass(kind, self.kind)


class Events:
    def __init__(self):
        self._listeners = []

    def on(self, listener):
        self._listeners.append(listener)

    def off(self, listener):
        self._listeners.remove(listener)

    def emit(self, *args, **keys):
        for listener in self._listeners:
            listener(*args, **keys)


class Positive:
    def __set_name__(self, owner, name):
        self._name = "_" + name

    def __get__(self, instance, owner):
        return getattr(instance, self._name)

    def __set__(self, instance, value):
        if value <= 0:
            raise ValueError(value)
        setattr(instance, self._name, value)


def find(pattern, text):
    return re.search(pattern, text)


def in_threads(function, items):
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(function, items))


async def doubled(source):
    await asyncio.sleep(0)
    return 2 * await source()
