"""Annotations in the syntax of Python 3.12, which Python 3.14 evaluates only on demand."""

import dataclasses
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from decimal import Context

type Number = int | float
type Pair[T] = tuple[T, T]
type Nested = Number | list[Nested]


class Tree[T: Number = int]:
    value: T
    left: Tree[T] | None

    def copy(self) -> Self:
        return self


@dataclasses.dataclass
class Job:
    size: Number | None
    context: Context = None


def first[T, *Rest](items: tuple[T, *Rest], more: tuple[int, *tuple[str, ...]] = ()) -> T | None:
    return items[0]


def rounded(number: Number, context: Context) -> Pair[int]:
    return number, number


def call(function):
    return function(1)
