import datetime
import functools
import math
import threading
import time
from abc import ABC, abstractmethod
from collections import namedtuple
from dataclasses import dataclass, field
from enum import Enum, Flag, IntEnum, auto
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
Pair = namedtuple("Pair", "left right")


class Size(NamedTuple):
    width: int
    height: int = 1

    def area(self):
        return self.width * self.height


class Colour(Enum):
    RED = auto()
    GREEN = auto()


class Level(IntEnum):
    def __new__(cls, value, label):
        member = int.__new__(cls, value)
        member._value_, member.label = value, label
        return member

    LOW = 1, "low"
    HIGH = 2, "high"


class Mode(str, Enum):
    FAST = "fast"


class Right(Flag):
    READ = 1
    WRITE = 2


@dataclass(frozen=True, order=True)
class Point:
    x: int
    y: int = 0


@dataclass
class Path:
    points: list = field(default_factory=list)


@functools.total_ordering
class Money:
    __slots__ = ("cents",)

    def __init__(self, cents):
        self.cents = cents

    def __add__(self, other):
        return Money(self.cents + getattr(other, "cents", other))

    __radd__ = __add__

    def __mul__(self, factor):
        return Money(self.cents * factor) if isinstance(factor, int) else NotImplemented

    def __neg__(self):
        return Money(-self.cents)

    def __eq__(self, other):
        if isinstance(other, int):
            return self.cents == other
        return isinstance(other, Money) and self.cents == other.cents

    def __lt__(self, other):
        return self.cents < other.cents

    def __hash__(self):
        return hash(self.cents)

    def __bool__(self):
        return self.cents != 0

    def __format__(self, spec):
        return format(self.cents / 100, spec)

    def __repr__(self):
        return f"Money({self.cents})"


class Shape(ABC):
    made = 0

    def __init__(self, name):
        self.name = name
        Shape.made += 1

    @abstractmethod
    def area(self): ...

    def describe(self):
        return f"{self.name} of area {self.area():.1f}"

    def __str__(self):
        return self.name


class Circle(Shape):
    def __init__(self, radius):
        super().__init__("circle")
        self.radius = radius

    @property
    def radius(self):
        return self._radius

    @radius.setter
    def radius(self, value):
        if value < 0:
            raise NegativeSize(value)
        self._radius = value

    @property
    def diameter(self):
        return 2 * self._radius

    @classmethod
    def unit(cls):
        return cls(1)

    @staticmethod
    def pi():
        return math.pi

    def area(self):
        return math.pi * self._radius**2


class ShapeError(Exception):
    pass


class NegativeSize(ShapeError, ValueError):
    def __init__(self, size):
        super().__init__(f"{size} is negative")
        self.size = size


def parse(text):
    try:
        return Circle(int(text))
    except ValueError as error:
        raise ShapeError("not a radius") from error


def total_area(shapes):
    return sum(shape.area() for shape in shapes)


class Bag(Generic[T]):
    def __init__(self, *items):
        self.__items = list(items)

    def __len__(self):
        return len(self.__items)

    def __getitem__(self, at):
        return self.__items[at]

    def __setitem__(self, at, item):
        self.__items[at] = item

    def __contains__(self, item):
        return item in self.__items

    def __call__(self, *, scale):
        return [item * scale for item in self.__items]


def successors(node) -> list[int] | None:
    while node := node._next:
        yield node.value


def names():
    return {Colour.RED: "red", Colour.GREEN: "green"}


def moved(spot):
    return type(spot)(spot.x + 1)


def save(path):
    with open(path, "w") as file:
        file.write("saved")


class Tally:
    def __init__(self):
        self.count, self.lock = 0, threading.Lock()

    def add(self, _):
        with self.lock:
            count = self.count
            time.sleep(0.01)
            self.count = count + 1


def made_on():
    return datetime.date(2020, 1, 2)


def is_round(shape):
    return isinstance(shape, Circle)
