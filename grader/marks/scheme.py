"""The part of the rubric that marking needs. A class folder keeps it, so a copy needs no rubric."""

from fractions import Fraction

from msgspec import Struct

from grader.marks.records import Item
from grader.results import Category
from grader.rubric.manual import Manual
from grader.rubric.model import AssignmentTable
from grader.rubric.table import DeductionTable
from grader.scoring import exact, prices_of


class Scheme(Struct, frozen=True, kw_only=True):
    """The manual categories, and what findings cost."""

    manual: tuple[Manual, ...] = ()
    prices: dict[Category, DeductionTable] | None = None
    """None in a class folder from before there were marks."""

    @property
    def points(self) -> Fraction:
        return sum((exact(category.points) for category in self.manual), Fraction())

    @property
    def items(self) -> dict[str, Item]:
        """The rubric's own items, by their IDs."""
        items = {}
        for category in self.manual:
            for item in category.items:
                items[f"{category.name}/{item.name}"] = Item(category.name, item.name, item.points)
        return items

    def category(self, name: str) -> Manual | None:
        return next((category for category in self.manual if category.name == name), None)


def scheme_of(table: AssignmentTable) -> Scheme:
    prices = {}
    for category, price in prices_of(table).items():
        # Without the keys that say what to look for.
        prices[category] = DeductionTable(
            deduction=price.deduction, cap=price.cap, rules=price.rules
        )
    return Scheme(manual=table.manual, prices=prices)
