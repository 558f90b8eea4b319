"""The rubric's `structure`, `style` and `forbidden` tables, which switch inspection on.

Each lists the names of its rules in `RULES`, and a rubric may set a deduction for any of them.
`grader/inspection/` holds the rules themselves.
"""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from grader.rubric.table import DeductionTable

_DottedName = Annotated[str, Meta(pattern=r"^\w+(\.\w+)*$")]


class Structure(DeductionTable, frozen=True, kw_only=True):
    """How closely classes and functions must follow the template."""

    RULES: ClassVar[tuple[str, ...]] = (
        "missing-class",
        "missing-base",  # also an interface
        "missing-field",
        "missing-method",  # also a function of a module
        "extra-field",  # strict mode only
        "extra-method",  # strict mode only; also a property
        "public-field",
        "field-type",
        "signature",
        "static",  # a member belongs to the class and should to each object, or the reverse
        "unused-field",
        "not-linked",
        "dummy-node",
        "package-line",  # Java only
        "unreadable",  # too large or too deep to inspect; charged in one table only
    )

    mode: Literal["strict", "lenient"] = "lenient"
    """Strict: a class has no fields and no public methods but the template's."""
    allow: tuple[str, ...] = ()
    """Further fields and methods that are free, as `name` or `Class.name`. `main` always is."""
    linked: tuple[Annotated[str, Meta(pattern=r"^\w+\.\w+$")], ...] = ()
    """Methods, such as `Stack.push`, that must put what they are given in a node of its own,
    reachable from the field that the template declares to hold a node."""


class Style(DeductionTable, frozen=True, kw_only=True):
    """Comments, names and layout. Each rule is charged at most once a file."""

    RULES: ClassVar[tuple[str, ...]] = (
        # All but `unreadable` are keys of `STYLE_RULES` in `grader/inspection/style.py`.
        "missing-comment",
        "unclear-name",
        "naming-convention",
        "indentation",
        "white-space",
        "long-line",
        "debug-print",
        "unreadable",
    )

    line_length: Annotated[int, Meta(ge=40, le=320)] = 120


class Forbidden(DeductionTable, frozen=True, kw_only=True):
    """Modules and builtins that a submission may not use."""

    RULES: ClassVar[tuple[str, ...]] = ("forbidden-import", "forbidden-builtin", "unreadable")

    imports: tuple[_DottedName, ...] = ()
    """Modules, or names in them: `itertools`, `math.comb`."""
    builtins: tuple[_DottedName, ...] = ()
