"""The base classes of the tables of `rubric.toml`."""

from typing import Annotated

from msgspec import Meta, Struct

Points = Annotated[int, Meta(ge=0)] | Annotated[float, Meta(ge=0, le=1e9)]
NOTES = frozenset({"debug-print"})
"""The rules whose findings are only advice, unless a rubric gives that very rule a price."""


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of the rubric. Subclasses repeat `frozen=True, kw_only=True`."""


class Price(Table, frozen=True, kw_only=True):
    """The price of one rule, where it differs from its table's."""

    deduction: Points | None = None
    cap: Points | None = None


class DeductionTable(Table, frozen=True, kw_only=True):
    """A table that sets deductions for findings. A subclass names its rules in `RULES`."""

    deduction: Points = 1
    cap: Points | None = None
    rules: dict[str, Price] = {}
