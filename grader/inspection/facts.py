"""What a language reports about one source file, in terms that suit any language.

The style rules read only these records, never a syntax tree. Lines are numbered from 1.
"""

from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass
from typing import Literal, NamedTuple

NameKind = Literal["class", "function", "field", "variable", "other"]
"""A `variable` is a function's parameter or local variable. `other` is any name that may well be
a single letter, such as a loop's variable or an enum's constant."""

LetterCase = Literal["CapWords", "snake_case", "ClassName", "camelCase", "camelCase or CONSTANT"]
"""A naming convention, under the name that its language's programmers know it by."""

SpacingKind = Literal[
    "space-after-bracket",
    "space-before-bracket",
    "cramped-operator",
    "cramped-comma",
    "joined-statements",
    "trailing-space",
    "touching-definitions",
    "touching-methods",
    "gap-before-statement",
    "gap",
]

MAX_BLANK_LINES = 3
"""A language reports more blank lines in a row than this as a gap."""


class DefinitionFacts(NamedTuple):
    """A class, function, method or constructor."""

    name: str
    """A constructor has the name of its class."""
    kind: Literal["class", "function", "constructor"]
    line: int
    last_line: int
    statements: int
    """How many statements a function holds, nested ones included. It is 0 for a class."""
    is_public: bool
    """Other code is meant to use it, so it needs a comment. `main` is not public."""
    has_comment: bool
    is_enum: bool = False


class PrintFacts(NamedTuple):
    """A statement of a function that writes to the console."""

    line: int
    function: str
    function_returns_value: bool


class NameFacts(NamedTuple):
    """A name that the file declares."""

    text: str
    kind: NameKind
    line: int
    scope: Hashable = None
    """A value that is equal for all the variables of one function."""
    last_use: int = 0
    """The last line on which a variable is used, or 0 if that is not known."""


class MiscasedName(NamedTuple):
    """A name that breaks its language's naming convention."""

    text: str
    line: int
    expected: LetterCase


class SpacingProblem(NamedTuple):
    """A place with too much or too little white space."""

    line: int
    kind: SpacingKind


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """The points on which the shared style rules treat one language unlike another."""

    comment_words: str = "a comment"
    """Completes the advice "Say what `f` is for, in ..."."""
    small_helper_files_need_comments: bool = True
    """If not, a file needs none when the template lacks it and all its functions are short."""
    private_prefix: str = ""
    """The character that marks a name as private. It is ignored when the name is judged."""
    extra_placeholder_words: tuple[str, ...] = ()
    """Further words that say nothing when a number follows them, as in `method1`."""
    capital_letter_fields: bool = False
    """Whether the fields `N` and `X` are as customary as `n` and `x`."""
    free_misindented_lines: int = 0
    """Up to this many misindented lines in a file are taken for slips, and cost nothing."""
    free_missing_spaces: int = 0
    """The same, for missing spaces around operators and after commas."""
    alphabetical_advice: bool = False
    """If a line breaks one rule twice, show the advice that sorts first, not the first found."""


@dataclass(frozen=True, kw_only=True)
class FileFacts:
    """All that the style rules know about one of the student's files.

    A language builds one for each file that the student wrote or changed, and passes it to
    `style.check_style`.
    """

    file: str
    lines: Sequence[str]
    """The text, without line ends. Line 1 is `lines[0]`."""
    has_comments: bool
    """The file has at least one comment or docstring that explains something."""
    definitions: Sequence[DefinitionFacts]
    names: Sequence[NameFacts]
    """Rules see only those that the student chose, and so none from the template."""
    miscased_names: Sequence[MiscasedName]
    misindented_lines: Sequence[int]
    """The lines that are indented by another step than most of the file."""
    spacing_problems: Sequence[SpacingProblem]
    long_lines: Sequence[int]
    """The lines whose code is longer than the rubric's `line_length`, and could be broken."""
    prints: Sequence[PrintFacts]
    template_lines: Set[str]
    """The text of each line in the template's version of this file."""
    template_definitions: Sequence[DefinitionFacts] | None
    """None if the template has no such file."""
    template_spacing: Set[tuple[str, SpacingKind]]
    """The template's own spacing problems, each with the text of its line."""
    conventions: Conventions

    def is_template_line(self, number: int) -> bool:
        """Return whether the template's file has a line with the same text as this one."""
        return self.line(number) in self.template_lines

    def line(self, number: int) -> str:
        """Return the text of a line, or nothing if there is no such line."""
        return self.lines[number - 1] if 1 <= number <= len(self.lines) else ""
