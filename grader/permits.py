"""What the reference run needed of the guards, and how that is stored.

A *permit* allows a submission something that the guards would otherwise refuse. Reference runs and
kit manifests store permits as strings. Only this module reads and writes them, and their form must
not change.
"""

from collections.abc import Iterable

from msgspec import Struct

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


class Comparison(Struct, frozen=True):
    """The submission's object may answer an operator whose other operand is plain data."""

    family: str
    """`equals`, `unequal`, `order`, `contains` or `arithmetic`."""
    operand: str
    """`none`, `number`, `text`, `object` or `data`."""

    def __str__(self) -> str:
        return f"{self.family}:{self.operand}"


class PrivateAttribute(Struct, frozen=True):
    """The submission may use a private attribute of one of the tests' own classes."""

    owner: str
    name: str

    def __str__(self) -> str:
        return f"private:{self.owner}.{self.name}"


class Evaluation(Struct, frozen=True):
    """Text that a test evaluates may use a name."""

    use: str
    """`name`, `attribute`, `change` or `function`."""
    name: str

    def __str__(self) -> str:
        return f"evaluates-{self.use}:{self.name}"


class FileAccess(Struct, frozen=True):
    """A test reads or writes one of the course's files, or lends it to the submission."""

    verb: str
    """`reads`, `writes` or `lends`."""
    path: str
    """Relative to the rubric, with forward slashes."""

    def __str__(self) -> str:
        return f"{self.verb} {self.path}"


Permit = Comparison | PrivateAttribute | Evaluation | FileAccess


def read_permits(stored: Iterable[str]) -> set[Permit]:
    """Read the `permits` of a profile or of a test's record."""
    permits: set[Permit] = set()
    for text in stored:
        kind, _, subject = text.partition(":")
        if kind == "private":
            owner, _, name = subject.partition(".")
            permits.add(PrivateAttribute(owner, name))
        elif kind.startswith("evaluates-"):
            permits.add(Evaluation(kind.removeprefix("evaluates-"), subject))
        else:
            permits.add(Comparison(kind, subject))
    return permits


def read_file_accesses(stored: Iterable[str]) -> set[FileAccess]:
    """Read the `opened` of a profile."""
    accesses = set()
    for text in stored:
        verb, _, path = text.partition(" ")
        accesses.add(FileAccess(verb, path))
    return accesses


def write_permits(permits: Iterable[Permit]) -> tuple[str, ...]:
    """Return the stored form of permits of any kind."""
    return tuple(sorted(map(str, permits)))
