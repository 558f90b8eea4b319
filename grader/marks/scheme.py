"""The part of the rubric that marking needs. A class folder keeps it, so a copy needs no rubric."""

from fractions import Fraction

from msgspec import Struct

from grader.marks.records import CategoryMark, GivenScore, Item, KeptScore, Slot, Value
from grader.results import Category, show_points
from grader.rubric.manual import Manual
from grader.rubric.model import AssignmentTable
from grader.rubric.table import DeductionTable
from grader.scoring import exact, prices_of, stored


class Scheme(Struct, frozen=True, kw_only=True):
    """The manual categories, and what findings cost."""

    manual: tuple[Manual, ...] = ()
    prices: dict[Category, DeductionTable] | None = None
    """None in a class folder from before there were marks."""
    automatic_points: int | float = 0
    """What the suites are worth, without extra credit."""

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

    def scale_of(self, slot: Slot, value: Value | None) -> str:
        """What in the rubric gives a mark its meaning: 3 out of 4 is not 3 out of 10."""
        category = self.category(slot.key)
        if isinstance(value, CategoryMark) and category:
            if value.points is not None:
                return f"out of {show_points(category.points)}"
            return "down from full marks" if category.start else "up from 0"
        if isinstance(value, GivenScore) and self.automatic_points:
            return f"out of {show_points(self.automatic_points + float(self.points))}"
        if isinstance(value, KeptScore) and self.automatic_points:
            return f"out of {show_points(self.automatic_points)}"
        return ""


def scheme_of(table: AssignmentTable) -> Scheme:
    prices = {}
    for category, price in prices_of(table).items():
        # Without the keys that say what to look for.
        prices[category] = DeductionTable(
            deduction=price.deduction, cap=price.cap, rules=price.rules
        )
    required = [exact(suite.points or 0) for suite in table.suites if not suite.extra_credit]
    automatic_points = stored(sum(required, Fraction()))
    return Scheme(manual=table.manual, prices=prices, automatic_points=automatic_points)
