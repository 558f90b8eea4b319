"""The rubric's `manual` tables: points that a person awards."""

from typing import Annotated

from msgspec import Meta

from grader.rubric.table import Points, Table

_Name = Annotated[str, Meta(min_length=1)]


class ManualItem(Table, frozen=True, kw_only=True):
    """A remark with a price, which a marker applies with one key."""

    name: _Name
    points: int | float
    """Negative for a deduction."""


class Manual(Table, frozen=True, kw_only=True):
    """A category that is marked by hand."""

    name: _Name
    points: Points
    items: tuple[ManualItem, ...] = ()
    """Markers can add more."""

    def __post_init__(self) -> None:
        names = [item.name for item in self.items]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"more than one item has the name `{name}`")

    @property
    def start(self) -> int | float:
        """What items are added to: full marks, or 0 if the rubric's items only award points."""
        prices = [item.points for item in self.items if item.points]
        if prices and min(prices) > 0:
            return 0
        return self.points
