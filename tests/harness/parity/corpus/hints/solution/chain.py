"""Annotations of every kind that Python 3.10 has."""

import collections.abc
import dataclasses
import pathlib
import typing
from typing import (
    Annotated, Awaitable, Callable, ClassVar, Concatenate, Final, Generic, List, NamedTuple,
    NewType, Optional, ParamSpec, Protocol, Tuple, TypedDict, TypeVar,
)

T = TypeVar("T")
P = ParamSpec("P")
Key = NewType("Key", int)
CALLS = []
LIMIT: Final[int] = 3


class Node(Generic[T]):
    count: ClassVar[int] = 0
    value: T
    next: "Node[T] | None"

    def __init__(self, value=None):
        CALLS.append(value)
        self.value = value

    def after(self, other: Optional["Node"]) -> List["Node[T]"]:
        return [self, other]


class Leaf(Node[int]):
    weight: Annotated[float, "kg"]


@dataclasses.dataclass
class Entry:
    key: Key
    node: Optional[Node[str]] = None


class Pair(NamedTuple):
    left: "Leaf"
    rest: Tuple[()]


class Row(TypedDict, total=False):
    name: str
    pair: "Pair"


@typing.runtime_checkable
class Sized(Protocol[T]):
    def size(self) -> T: ...


def bind(function: Callable[Concatenate[int, P], T]) -> Callable[P, Awaitable[T]]:
    return function


def pick(test: collections.abc.Callable[[int], bool], kind: type[Node]) -> Optional[T]:
    return None


def find(folder: pathlib.Path) -> pathlib.Path | None:
    return None


def origin_of(hint):
    return typing.get_origin(hint)
