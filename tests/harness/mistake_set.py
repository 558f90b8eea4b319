"""Read a set of labelled mistakes. `diagnosis/samples/README.md` gives the format."""

import shutil
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

import msgspec
import tomli

ROOT = Path(__file__).parents[2]
MISTAKES = Path(__file__).parent / "diagnosis" / "samples" / "mistakes.toml"


class Edit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One fault: the change that makes it, and its labels."""

    file: str
    old: str
    new: str
    function: str
    cause: str
    cause_words: tuple[str, ...]
    points_at: tuple[str, ...] = ()
    loops: bool = False

    def is_named_by(self, message: str) -> bool:
        """Whether the message holds one of the cause's words."""
        return any(word.lower() in message.lower() for word in self.cause_words)


@dataclass(frozen=True)
class Fault:
    """An edit, and the lines of the edited file that a teacher would point at."""

    edit: Edit
    lines: frozenset[int]


class Mistake(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A right solution, and the one or two edits that make it wrong."""

    id: str
    assignment: str
    base: str
    edits: tuple[Edit, ...]

    @property
    def rubric(self) -> Path:
        """The rubric that has this mistake's assignment."""
        if self.assignment == "rainfall":
            return ROOT / "examples" / "rainfall" / "rubric.toml"
        return ROOT / "rubric.toml"

    def write(self, folder: Path) -> list[Fault]:
        """Write the submission into `folder`, and return a fault for each edit."""
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / self.base, folder, ignore=caches, dirs_exist_ok=True)
        for edit in self.edits:
            path = folder / edit.file
            text = path.read_text(encoding="utf-8")
            _require_once(edit.old, text)
            path.write_text(text.replace(edit.old, edit.new), encoding="utf-8")
        # Lines are found last, since one edit can move the other's.
        return [
            Fault(edit, _faulty_lines(edit, (folder / edit.file).read_text(encoding="utf-8")))
            for edit in self.edits
        ]


def read_mistakes(path: Path = MISTAKES) -> list[Mistake]:
    """Read a set's file."""
    tables = tomli.loads(path.read_text(encoding="utf-8"))["mistakes"]
    return msgspec.convert(tables, list[Mistake])


def _faulty_lines(edit: Edit, text: str) -> frozenset[int]:
    """The lines that `points_at` quotes, or else those that the edit changed."""
    if edit.points_at:
        return frozenset(_line_of(quote, text) for quote in edit.points_at)
    first = _line_of(edit.new, text)
    matcher = SequenceMatcher(a=edit.old.splitlines(), b=edit.new.splitlines())
    lines = set()
    for change, _, _, start, end in matcher.get_opcodes():
        if change != "equal":
            lines.update(range(first + start, first + end))
    if not lines:
        raise ValueError(f"The edit of {edit.old!r} only deletes, so it needs `points_at`.")
    return frozenset(lines)


def _line_of(quote: str, text: str) -> int:
    """The line on which `quote` starts."""
    _require_once(quote, text)
    return text.count("\n", 0, text.index(quote)) + 1


def _require_once(quote: str, text: str) -> None:
    if text.count(quote) != 1:
        raise ValueError(f"{quote!r} is in the file {text.count(quote)} times, not once.")
