"""What the checks of fields and of methods share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

from grader.languages.python.inspection.observations import Sighting
from grader.languages.python.inspection.outline import Outline
from grader.languages.python.inspection.spec import ClassSpec
from grader.languages.python.inspection.usage import Usage
from grader.results import Finding
from grader.rubric.rules import Structure
from grader.text import clip, legible

Place = tuple[str, int]


@dataclass
class Breaches:
    """The structural findings of a submission."""

    _by_cause: dict[tuple[Place, str], Finding] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)
    """The student's names that were charged, so that style does not charge them again."""

    def add(self, rule: str, place: Place, name: str, message: str) -> None:
        """A member that several classes inherit is one cause."""
        self.names.add(name)
        earlier = self._by_cause.get((place, name))
        # What is merely extra to a subclass may be a base's member under a wrong name.
        if earlier is None or (earlier.rule.startswith("extra") and not rule.startswith("extra")):
            self._by_cause[place, name] = Finding(
                rule=rule, file=place[0], line=place[1], message=legible(clip(message, 400))
            )

    @property
    def findings(self) -> list[Finding]:
        return list(self._by_cause.values())


@dataclass(frozen=True)
class Case:
    """One class of the template, and all that is known of the student's."""

    spec: ClassSpec
    outline: Outline
    sighting: Sighting
    usage: Usage
    policy: Structure
    breaches: Breaches

    @property
    def place(self) -> Place:
        return self.outline.source.file, self.outline.node.lineno

    @property
    def strict(self) -> bool:
        return self.policy.mode == "strict"

    def allows(self, name: str) -> bool:
        return not {name, f"{self.spec.name}.{name}"}.isdisjoint(("main", *self.policy.allow))

    def is_own(self, file: str) -> bool:
        return file in self.outline.program.own

    def is_inherited(self, name: str) -> bool:
        """Whether the template has this member in a base, where it is checked or provided."""
        spec = self.spec.outline
        return (
            any(
                name in Outline(spec.program, home, base).members and not base.name.startswith("_")
                for home, base in spec.lineage[1:]
            )
            and name not in spec.source.scopes[spec.node].bindings
        )


def plain(name: str) -> str:
    """A name without what only spells it: `_set_start` and `setStart` are alike."""
    return name.replace("_", "").lower()


def namesake(name: str, others: Iterable[str], *, cutoff: float = 0.7) -> str | None:
    """The one of `others` that looks like another spelling of `name`."""
    spellings = {plain(other)[:100]: other for other in sorted(others, reverse=True)}
    close = get_close_matches(plain(name), spellings, 1, cutoff)
    return spellings[close[0]] if close else None
