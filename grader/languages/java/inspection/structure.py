"""Hold a submission's classes against the template's. One cause is one finding."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from grader.languages.interface import Observation
from grader.languages.java.inspection.outline import Member, Outline
from grader.languages.java.inspection.source import Source
from grader.languages.java.inspection.types import Type
from grader.results import Finding
from grader.rubric.rules import Structure
from grader.suggestions import listing
from grader.text import clip, legible


class StructureCheck:
    def __init__(
        self,
        sources: Mapping[str, Source],
        template: Mapping[str, Source],
        seen: Sequence[Observation],
        policy: Structure,
    ) -> None:
        self.sources, self.template, self.policy = sources, template, policy
        self.seen: list[dict[str, Any]] = [each.data for each in seen if type(each.data) is dict]
        self.charged: set[str] = set()
        """The student's names with a finding, so that style does not charge them again."""
        self.misnamed: set[str] = set()
        """The student's names for classes of the template."""
        self._findings: dict[tuple[tuple[str, int], str], Finding] = {}

    def add(self, rule: str, place: tuple[str, int], name: str, message: str) -> None:
        self.charged.add(name)
        finding = Finding(
            rule=rule, file=place[0], line=place[1], message=legible(clip(message, 400))
        )
        self._findings.setdefault((place, name), finding)

    def run(self, submit: Sequence[str]) -> list[Finding]:
        ours, theirs = _classes(self.template), _classes(self.sources)
        self._check_packages()
        present = []
        for source in self.sources.values():
            given = self.template.get(source.file)
            # An untouched file already costs its tests.
            if source.file not in submit or given is None or given.lines == source.lines:
                continue
            for name in given.classes:
                if name in theirs:
                    present.append(name)
                elif other := _namesake(name, (e for e in theirs.values() if e.name not in ours)):
                    self.misnamed.add(other.name)
                    message = f"The class `{other.name}` must be named `{name}`. Rename it."
                    self.add("missing-class", other.place, other.name, message)
                else:
                    message = f"There is no class `{name}`. Add it, as in the template."
                    self.add("missing-class", (source.file, 1), name, message)
        for name in present:
            _ClassCheck(self, Outline(ours[name], ours), Outline(theirs[name], ours | theirs)).run()
        return list(self._findings.values())

    def _check_packages(self) -> None:
        """An editor puts the line in every file of a project, which is one mistake."""
        places = [
            (source.file, source.line_of(node))
            for source in self.sources.values()
            for node in source.nodes[0].of_kind("PACKAGE")
            if not ((given := self.template.get(source.file)) and given.nodes[0].of_kind("PACKAGE"))
        ]
        if places:
            others = [file for file, _ in places[1:]]
            also = f", here and in {listing(others)}" if others else ""
            message = f"Remove the `package` line{also}. The work was graded as if it were absent."
            self.add("package-line", places[0], "", message)


def _classes(sources: Mapping[str, Source]) -> dict[str, Member]:
    return {
        name: Member(source, node)
        for source in sources.values()
        for name, node in source.classes.items()
    }


def _namesake(name: str, others: Iterable[Member], cutoff: float = 0.7) -> Member | None:
    spelled = {each.name.replace("_", "").lower()[:100]: each for each in others}
    close = get_close_matches(name.replace("_", "").lower(), spelled, 1, cutoff)
    return spelled[close[0]] if close else None


class _ClassCheck:
    def __init__(self, check: StructureCheck, wanted: Outline, found: Outline) -> None:
        self._check, self._wanted, self._found = check, wanted, found
        self._name = wanted.own.name
        self._strict = check.policy.mode == "strict"
        self._unwritten = False

    def run(self) -> None:
        own, variables = self._found.own, self._wanted.own.node.variables
        if variables and not own.node.variables:
            heading = f"{self._name}<{', '.join(variables)}>"
            self._charge("signature", own, f"{self._name} must be generic. Declare `{heading}`.")
        self._check_methods()
        self._check_fields()

    def _charge(self, rule: str, member: Member, message: str) -> None:
        self._check.add(rule, member.place, member.name, message)

    def _required(self, members: list[Member]) -> list[Member]:
        """What the template inherits is checked in the class that declares it."""
        return [each for each in members if each.node.parent is self._wanted.own.node]

    def _candidates(self, found: list[Member], wanted: list[Member]) -> list[Member]:
        """The student's members, less those that belong to another class of the template."""
        elsewhere = {each.name for each in self._wanted.lineage[1:]}
        inherited = {each.name for each in wanted} - {each.name for each in self._required(wanted)}
        return [
            each
            for each in found
            if each.source.file in self._check.sources
            and each.name not in inherited
            and (each.node.parent and each.node.parent.name) not in elsewhere
        ]

    def _is_allowed(self, member: Member) -> bool:
        spellings = {member.name, f"{self._name}.{member.name}"}
        return not spellings.isdisjoint(("main", *self._check.policy.allow))

    def _names_a_misnamed_class(self, member: Member) -> bool:
        return not self._check.misnamed.isdisjoint(re.findall(r"\w+", str(member)))

    # Methods.

    def _check_methods(self) -> None:
        spare = self._candidates(self._found.methods, self._wanted.methods)
        waiting = [each for each in self._required(self._wanted.methods) if _is_offered(each)]
        # The surest matches first, so that a guess takes nothing that belongs to another.
        for match in (_same_signature, _takes_its_calls, _same_count, _same_name, _like_name):
            for wanted in list(waiting):
                found = match(wanted, spare)
                if found is None or (match is _like_name and self._found.is_implicit(wanted)):
                    continue
                spare.remove(found)
                waiting.remove(wanted)
                self._unwritten |= wanted.node.is_stub and found.node.is_stub
                self._compare_methods(wanted, found)
        for wanted in waiting:
            if not self._found.is_implicit(wanted):
                self._unwritten = True
                noun = "constructor" if wanted.is_constructor else "method"
                message = f"{self._name} has no {noun} `{wanted}`. Add it, as in the template."
                self._check.add("missing-method", self._found.own.place, str(wanted), message)
        for extra in spare if self._strict else ():
            if extra.node.access == "public" and not self._is_allowed(extra):
                noun = "constructor" if extra.is_constructor else "method"
                message = (
                    f"{self._name} has an extra public {noun} `{extra.name}`. "
                    "Make it private, or remove it."
                )
                self._charge("extra-method", extra, message)

    def _compare_methods(self, wanted: Member, found: Member) -> None:
        if found.name != wanted.name:
            rule, fault = "missing-method", f"must be named `{wanted.name}`"
        elif found.is_constructor != wanted.is_constructor:
            rule, fault = "signature", f"is no constructor, because of the word `{found.node.type}`"
        elif found.node.is_static != wanted.node.is_static:
            rule, fault = "static", f"must {'not ' * found.node.is_static}be static"
        elif self._names_a_misnamed_class(found):
            return
        elif not _takes_its_calls(wanted, [found]):
            rule, fault = "signature", "takes other parameters than the template's"
        elif wanted.type.erasure[0] != "void" and not found.type.is_a(wanted.type):
            rule, fault = "signature", f"returns `{found.node.type}`"
        elif wanted.node.access == "public" != found.node.access:
            rule, fault = "signature", "must be public"
        else:
            return
        self._charge(rule, found, f"{self._name}'s `{found.name}` {fault}. Declare `{wanted}`.")

    # Fields.

    def _check_fields(self) -> None:
        fields = self._required(self._wanted.fields)
        present = {each.name: each for each in reversed(self._found.fields)}
        spare = self._candidates(self._found.fields, self._wanted.fields)
        spare = [each for each in spare if each.name not in {field.name for field in fields}]
        if holders := self._unlinked():
            head = next(filter(self._is_head, fields), None)
            fields = [each for each in fields if each is not head]
            spare = [each for each in spare if each.name not in holders[1]]
            self._report_unlinked(holders[0], head)
        for wanted in fields:
            if wanted.name in present:
                self._compare_fields(wanted, present[wanted.name])
            elif other := self._stand_in(wanted, spare):
                spare.remove(other)
                message = (
                    f"{self._name} has no field `{wanted.name}`, but it has `{other.name}`. "
                    f"Use the template's field: `{wanted}`."
                )
                self._charge("missing-field", other, message)
            else:
                message = f"{self._name} has no field `{wanted.name}`. Declare `{wanted}`."
                self._check.add("missing-field", self._found.own.place, wanted.name, message)
        for extra in spare if self._strict else ():
            if _is_state(extra) and not self._is_allowed(extra):
                self._report_extra(extra)

    def _stand_in(self, wanted: Member, spare: list[Member]) -> Member | None:
        peers = [each for each in spare if each.node.is_static == wanted.node.is_static]
        alike = _namesake(wanted.name, spare, cutoff=1) or _namesake(wanted.name, peers)
        if alike or not self._strict or wanted.node.is_static:
            return alike
        return min(peers, key=lambda each: not each.type.is_same(wanted.type), default=None)

    def _compare_fields(self, wanted: Member, found: Member) -> None:
        # Strict means the very type. Otherwise a HashMap does for a Map.
        fits = Type.is_same if self._strict else Type.is_a
        if found.node.is_static != wanted.node.is_static:
            rule, fault = "static", f"must {'not ' * found.node.is_static}be static"
        elif found.node.access != wanted.node.access:
            rule, fault = "public-field", f"must be {wanted.node.access or 'package-private'}"
        elif not fits(found.type, wanted.type) and not self._names_a_misnamed_class(found):
            rule, fault = "field-type", f"has the type `{found.node.type}`"
        elif self._strict and wanted.node.is_final and not found.node.is_final:
            rule, fault = "field-type", "must be final"
        else:
            if self._is_unused(wanted, found):
                message = (
                    f"{self._name} never reads its field `{found.name}`. "
                    "Use it in the methods that the handout describes."
                )
                self._charge("unused-field", found, message)
            return
        message = f"{self._name}'s field `{found.name}` {fault}. Declare `{wanted}`."
        self._charge(rule, found, message)

    def _is_unused(self, wanted: Member, found: Member) -> bool:
        if found.node.access != "private" or self._unwritten or found.is_read:
            return False
        # A complete template that never reads it has the same fault.
        has_stubs = any(each.node.is_stub for each in self._wanted.methods)
        return self._found.own.node.kind != "RECORD" and (has_stubs or wanted.is_read)

    def _report_extra(self, extra: Member) -> None:
        own = [f"`{each.name}`" for each in self._wanted.fields if not each.node.is_static]
        advice = f"Remove it: the template has {'only ' + ', '.join(own) if own else 'no fields'}."
        if extra.name.isupper() and not extra.node.is_static:
            advice = "Make a constant `static final`."
        message = f"{self._name} has an extra field `{extra.name}`. {advice}"
        self._charge("extra-field", extra, message)

    def _unlinked(self) -> tuple[str, list[Any]] | None:
        """A method that kept an element outside any node, and the fields that held it."""
        for method in self._check.policy.linked:
            owner, _, name = method.partition(".")
            for report in self._check.seen if owner == self._name else ():
                if type(holders := report.get(method)) is list:
                    return name, holders
        return None

    def _is_head(self, field: Member) -> bool:
        """Whether it holds a node: a class of the template with a field of its own type."""
        node = _classes(self._check.template).get(field.type.erasure[0])
        return node is not None and any(
            each.type.erasure == field.type.erasure for each in Outline(node, {}).fields
        )

    def _report_unlinked(self, method: str, head: Member | None) -> None:
        adder = next((each for each in self._found.methods if each.name == method), None)
        node, start = (head.type.erasure[0], f"`{head.name}`") if head else ("node", "a field")
        message = (
            f"{self._name} is not really linked. `{method}` must put each element in a {node} of "
            f"its own that can be reached from {start}, and keep it nowhere else."
        )
        self._check.add("not-linked", (adder or self._found.own).place, "", message)


def _is_offered(method: Member) -> bool:
    """A private helper of the template may be dropped, and so may `main`."""
    of_enum = method.is_constructor and method.node.is_under("ENUM")
    return method.node.access != "private" and method.name != "main" and not of_enum


def _is_state(field: Member) -> bool:
    """A static field that nothing changes is a constant."""
    return not field.node.is_static or field.name in field.source.changed


def _named(wanted: Member, others: list[Member]) -> list[Member]:
    return [each for each in others if each.node.name == wanted.node.name]


def _same_signature(wanted: Member, others: list[Member]) -> Member | None:
    erased = [each.erasure for each in wanted.parameters]
    same = (e for e in _named(wanted, others) if [p.erasure for p in e.parameters] == erased)
    return next(same, None)


def _takes_its_calls(wanted: Member, others: list[Member]) -> Member | None:
    for other in _named(wanted, others):
        if len(other.parameters) == len(wanted.parameters) and all(
            map(Type.is_a, wanted.parameters, other.parameters)
        ):
            return other
    return None


def _same_count(wanted: Member, others: list[Member]) -> Member | None:
    count = len(wanted.parameters)
    return next((each for each in _named(wanted, others) if len(each.parameters) == count), None)


def _same_name(wanted: Member, others: list[Member]) -> Member | None:
    return next(iter(_named(wanted, others)), None)


def _like_name(wanted: Member, others: list[Member]) -> Member | None:
    offered = (each for each in others if not each.is_constructor and _is_offered(each))
    # Of a constructor, the only near miss is `void Deck()`.
    return _namesake(wanted.name, offered, cutoff=1 if wanted.is_constructor else 0.7)
