"""What the checks of one class's methods and of its fields share."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from grader.inspection.structure import StructureFindings, is_allowed_extra, namesake
from grader.languages.java.inspection.outline import Member, Outline
from grader.rubric.rules import Structure


@dataclass(frozen=True, kw_only=True)
class ClassComparison:
    """One class of the template, the student's class of that name, and where findings go."""

    wanted: Outline
    """The template's class."""
    found: Outline
    """The student's class."""
    student_files: Collection[str]
    misnamed_classes: set[str]
    """The student's wrong names for classes of the template. They have their findings already."""
    policy: Structure
    findings: StructureFindings

    @property
    def name(self) -> str:
        return self.wanted.own.name

    @property
    def is_strict(self) -> bool:
        return self.policy.mode == "strict"

    def report(self, rule: str, member: Member, message: str) -> None:
        """Add a finding at the declaration of one of the student's members."""
        self.findings.add(rule, member.place, member.name, message)

    def required(self, members: list[Member]) -> list[Member]:
        """Drop the template's inherited members, which are checked in their own class."""
        return [member for member in members if member.node.parent is self.wanted.own.node]

    def candidates(self, found: list[Member], wanted: list[Member]) -> list[Member]:
        """Return the student's members, but for those that belong to another template class."""
        base_names = {base.name for base in self.wanted.lineage[1:]}
        inherited_names = {member.name for member in wanted}
        inherited_names -= {member.name for member in self.required(wanted)}
        candidates = []
        for member in found:
            owner = member.node.parent
            if owner is not None and owner.name in base_names:
                continue
            if member.source.file in self.student_files and member.name not in inherited_names:
                candidates.append(member)
        return candidates

    def allows(self, member: Member) -> bool:
        return is_allowed_extra(self.policy, self.name, member.name)

    def uses_misnamed_class(self, member: Member) -> bool:
        return not self.misnamed_classes.isdisjoint(re.findall(r"\w+", str(member)))


def member_namesake(name: str, members: Iterable[Member], cutoff: float) -> Member | None:
    """Return the member whose name looks like a misspelling of `name`. A later one wins a tie."""
    last_first = list(members)[::-1]
    names = [member.name for member in last_first]
    closest = namesake(name, names, cutoff)
    if closest is None:
        return None
    return last_first[names.index(closest)]


def static_requirement(wanted: Member) -> str:
    """Complete a sentence about a member that is static, or is not, unlike the template's."""
    if wanted.node.is_static:
        return "must be static"
    return "must not be static"
