import asyncio
import functools
import inspect
import itertools
import operator
import re
import types
from collections import namedtuple
from collections.abc import Iterator
from dataclasses import dataclass

import pytest
from higher import Events, Ignore, Positive, averager, chunks, compose, doubled, evens, find
from higher import curry, in_threads, memoize, naturals, retry, sort_by, tagged

Person = namedtuple("Person", "name age")


@dataclass
class Pet:
    name: str


class Flaky(Exception):
    pass


@memoize
def fibonacci(n):
    """Slow without a memo."""
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def test_endless_generator():
    assert list(itertools.islice(naturals(), 4)) == [0, 1, 2, 3]
    assert isinstance(naturals(), types.GeneratorType) and inspect.isgeneratorfunction(naturals)


def test_laziness():
    taken = []

    def source():
        for n in itertools.count():
            taken.append(n)
            yield n
            if n > 50:
                return

    assert next(chunks(source(), 2)) == [0, 1] and taken == [0, 1]


@pytest.mark.parametrize("items", [iter([1, 2, 3])], ids=["iterator"])
def test_iterator_as_parameter(items):
    assert list(chunks(items, 2)) == [[1, 2], [3]]


def test_send():
    running = averager()
    next(running)
    assert [running.send(2), running.send(4)] == [2, 3]
    with pytest.raises(StopIteration) as stop:
        running.send(None)
    assert stop.value.value == 2


def test_iterator_is_used_up():
    result = evens(range(5))
    assert isinstance(result, Iterator) and iter(result) is result
    assert (list(result), list(result)) == ([0, 2, 4], [])


def test_compose():
    assert compose(str.upper, str, functools.partial(max, 3), len, lambda x: x * 2)("ab") == "4"


def test_curry():
    assert curry(lambda a, b, c: a + b * c)(1)(2)(3) == 7


def test_keys():
    people = [Person("b", 1), Person("a", 2)]
    assert sort_by(people, operator.attrgetter("name"))[0] is people[1]
    assert sort_by([Pet("z"), Pet("y")], lambda pet: pet.name) == [Pet("y"), Pet("z")]
    assert sort_by(people, tuple) == [("a", 2), ("b", 1)]


def test_recursion_through_a_decorator():
    assert fibonacci(22) == 17711 and len(fibonacci.known) == 23


def test_deep_recursion_through_a_decorator():
    count = memoize(lambda n: n and 1 + count(n - 1))
    assert count(200) == 200


def test_wraps():
    assert (fibonacci.__name__, fibonacci.__doc__) == ("fibonacci", "Slow without a memo.")


def test_retry():
    attempts = []

    @retry(3, errors=(Flaky,))
    def fail(*, why):
        attempts.append(why)
        raise Flaky(why)

    with pytest.raises(Flaky, match="rain"):
        fail(why="rain")
    assert attempts == ["rain"] * 3


def test_decorated_method():
    class Table:
        @memoize
        def square(self, n):
            return n * n

    assert Table().square(3) == 9


def test_context_manager():
    log = []
    with pytest.raises(KeyError), tagged(log, "b") as name:
        log.append(name)
        raise KeyError
    assert log == ["<b>", "B", "</b>"]


def test_suppression():
    error = Flaky()
    with Ignore(Flaky) as context:
        raise error
    assert context.caught is error


def test_listeners():
    seen, events = [], Events()
    events.on(seen.append)
    events.emit(1)
    events.off(seen.append)
    events.emit(2)
    assert seen == [1]


def test_an_assertion_in_a_callback():
    def listener(value, *, source):
        assert (value, source) == (1, "test")

    events = Events()
    events.on(listener)
    events.emit(1, source="test")


def test_descriptor():
    class Order:
        amount = Positive()

    order = Order()
    order.amount = 2
    assert order.amount == 2
    with pytest.raises(ValueError):
        order.amount = 0


def test_match_object():
    found = find(re.compile(r"(\d+)"), "ab12")
    assert isinstance(found, re.Match) and (found[1], found.span()) == ("12", (2, 4))


def test_callbacks_from_threads():
    assert in_threads(lambda n: n + 1, range(20)) == list(range(1, 21))


def test_coroutine():
    async def source():
        return 4

    assert asyncio.run(doubled(source)) == 8 and inspect.iscoroutinefunction(doubled)
