"""The tables that switch on and price the inspection of a submission's source."""

from typing import ClassVar, Literal

from grader.rubric.table import Charges


class Structure(Charges, frozen=True, kw_only=True):
    """How closely classes and functions must follow the template."""

    RULES: ClassVar[tuple[str, ...]] = ("extra-field",)

    mode: Literal["strict", "lenient"] = "lenient"


class Style(Charges, frozen=True, kw_only=True):
    """Comments, names and layout."""

    RULES: ClassVar[tuple[str, ...]] = ()


class Forbidden(Charges, frozen=True, kw_only=True):
    """Modules and builtins that a submission may not use."""

    RULES: ClassVar[tuple[str, ...]] = ("forbidden-import", "forbidden-builtin")

    imports: tuple[str, ...] = ()
    builtins: tuple[str, ...] = ()
