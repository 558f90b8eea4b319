"""The tables that check an assignment's own tests. Only `validate` and `mutate` read them."""

from typing import Annotated

from msgspec import Meta

from grader.rubric.table import Points, Table

Reason = Annotated[str, Meta(min_length=1)]
"""Why no test could tell a mutant from the reference."""


class Known(Table, frozen=True, kw_only=True):
    """A submission whose grade must not change unnoticed."""

    path: Annotated[str, Meta(min_length=1)]
    """A folder, a zip or a single file."""
    score: Points | Annotated[tuple[Points, ...], Meta(min_length=2, max_length=2)]
    """As it is shown, or the lowest and the highest."""
    findings: tuple[str, ...] | None = None
    """Every rule that it breaks. Without this key, findings are not checked."""

    def __post_init__(self) -> None:
        low, high = self.bounds
        if low > high:
            raise ValueError(f"`score` is [{low}, {high}]. Put the lowest score first")

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest score that the submission may get."""
        if isinstance(self.score, tuple):
            return self.score[0], self.score[1]
        return self.score, self.score
