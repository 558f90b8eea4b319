"""Compare the fields of one Java class with the template's, and check that it is really linked."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grader.inspection.structure import (
    SAME_SPELLING,
    SIMILAR_SPELLING,
    dummy_node_message,
    extra_field_message,
    not_linked_message,
    remove_field_advice,
    renamed_field_message,
    unused_field_message,
)
from grader.languages.interface import Observation
from grader.languages.java.inspection.comparison import (
    ClassComparison,
    member_namesake,
    static_requirement,
)
from grader.languages.java.inspection.dummy_nodes import dummy_node
from grader.languages.java.inspection.outline import Member, Outline


class _UnlinkedMethod(NamedTuple):
    """A method that was seen to keep an element outside any node."""

    name: str
    holders: set[str] | None
    """The fields that held the element. None if it may have been any."""

    def may_be_held_by(self, field: Member) -> bool:
        return self.holders is None or field.name in self.holders


class FieldCheck:
    """Gives each required field at most one finding, which also covers a field used in its place.

    Call `run` once. If the class `is_unfinished`, an unread field is not reported, because the
    method that would read it may be the one that is not written yet.
    """

    def __init__(
        self,
        comparison: ClassComparison,
        template_classes: Mapping[str, Member],
        seen: Sequence[Observation],
        *,
        is_unfinished: bool,
    ) -> None:
        self._comparison = comparison
        self._name = comparison.name
        self._template_classes = template_classes
        self._seen = seen
        self._is_unfinished = is_unfinished

    def run(self) -> None:
        comparison = self._comparison
        required = comparison.required(comparison.wanted.fields)
        required_names = {field.name for field in required}
        candidates = comparison.candidates(comparison.found.fields, comparison.wanted.fields)
        extras = [field for field in candidates if field.name not in required_names]

        unlinked = self._find_unlinked_method()
        if unlinked is not None:
            # A list in place of the nodes is one mistake, whatever its field's name and type.
            head = next(filter(self._holds_node, required), None)
            required = [field for field in required if field is not head]
            extras = [field for field in extras if not unlinked.may_be_held_by(field)]
            self._report_unlinked(unlinked.name, head)

        for wanted in required:
            self._check_required(wanted, extras)
        if comparison.is_strict:
            for extra in extras:
                if _is_state(extra) and not comparison.allows(extra):
                    self._report_extra(extra)

    def _check_required(self, wanted: Member, extras: list[Member]) -> None:
        """Check one field. If one of `extras` is used in its place, remove that from the list."""
        comparison = self._comparison
        if found := _first_named(wanted.name, comparison.found.fields):
            self._compare(wanted, found)
        elif substitute := self._find_substitute(wanted, extras):
            extras.remove(substitute)
            message = renamed_field_message(self._name, wanted.name, substitute.name, str(wanted))
            comparison.report("missing-field", substitute, message)
        else:
            message = f"{self._name} has no field `{wanted.name}`. Declare `{wanted}`."
            place = comparison.found.own.place
            comparison.findings.add("missing-field", place, wanted.name, message)

    def _find_substitute(self, wanted: Member, extras: list[Member]) -> Member | None:
        """Return the extra field that the student seems to use in place of a missing one."""
        if respelled := member_namesake(wanted.name, extras, SAME_SPELLING):
            return respelled
        peers = [field for field in extras if field.node.is_static == wanted.node.is_static]
        if misspelled := member_namesake(wanted.name, peers, SIMILAR_SPELLING):
            return misspelled
        if not self._comparison.is_strict or wanted.node.is_static or not peers:
            return None
        for peer in peers:
            if peer.type.is_same(wanted.type):
                return peer
        return peers[0]

    def _compare(self, wanted: Member, found: Member) -> None:
        """Report the first difference, if there is one."""
        comparison = self._comparison
        if found.node.is_static != wanted.node.is_static:
            rule = "static"
            problem = static_requirement(wanted)
        elif found.node.access != wanted.node.access:
            rule = "public-field"
            problem = f"must be {wanted.node.access or 'package-private'}"
        elif not self._type_fits(wanted, found) and not comparison.uses_misnamed_class(found):
            rule = "field-type"
            problem = f"has the type `{found.node.type}`"
        elif comparison.is_strict and wanted.node.is_final and not found.node.is_final:
            rule = "field-type"
            problem = "must be final"
        else:
            if self._is_unused(wanted, found):
                message = unused_field_message(self._name, found.name)
                comparison.report("unused-field", found, message)
            elif self._holds_node(wanted) and (dummy := dummy_node(comparison, wanted, found)):
                place = found.source.file, found.source.line_at(dummy.start)
                message = dummy_node_message(self._name, found.name, "null")
                comparison.findings.add("dummy-node", place, found.name, message)
            return
        message = f"{self._name}'s field `{found.name}` {problem}. Declare `{wanted}`."
        comparison.report(rule, found, message)

    def _type_fits(self, wanted: Member, found: Member) -> bool:
        """Strict mode needs the very type. Otherwise a subtype will do: a HashMap for a Map."""
        if self._comparison.is_strict:
            return found.type.is_same(wanted.type)
        return found.type.is_a(wanted.type)

    def _is_unused(self, wanted: Member, found: Member) -> bool:
        if found.node.access != "private" or self._is_unfinished or found.is_read:
            return False
        if self._comparison.found.own.node.kind == "RECORD":
            return False
        # A complete template that never reads the field has the same fault.
        has_stubs = any(method.node.is_stub for method in self._comparison.wanted.methods)
        return has_stubs or wanted.is_read

    def _report_extra(self, extra: Member) -> None:
        if extra.name.isupper() and not extra.node.is_static:
            advice = "Make a constant `static final`."
        else:
            fields = self._comparison.wanted.fields
            advice = remove_field_advice([each.name for each in fields if not each.node.is_static])
        message = extra_field_message(self._name, extra.name, advice)
        self._comparison.report("extra-field", extra, message)

    def _find_unlinked_method(self) -> _UnlinkedMethod | None:
        """Hidden tests tell only whether there is one. A choice of names could spell an input."""
        prefix = f"{self._name}."
        entries = [entry for entry in self._comparison.policy.linked if entry.startswith(prefix)]
        found = None
        for entry in entries:
            for observation in self._seen:
                report = observation.data  # untrusted, so it may have any shape
                if type(report) is not dict or type(report.get(entry)) is not list:
                    continue
                if not observation.hidden:
                    holders = {name for name in report[entry] if type(name) is str}
                    return _UnlinkedMethod(entry.removeprefix(prefix), holders)
                found = _UnlinkedMethod(entries[0].removeprefix(prefix), None)
        return found

    def _holds_node(self, field: Member) -> bool:
        """A node is a class of the template that has a field of its own type."""
        node_class = self._template_classes.get(field.type.name)
        if node_class is None:
            return False
        node_fields = Outline(node_class, {}).fields
        return any(link.type.erasure == field.type.erasure for link in node_fields)

    def _report_unlinked(self, method: str, head: Member | None) -> None:
        if head is None:
            message = not_linked_message(self._name, method, "node", "a field")
        else:
            message = not_linked_message(self._name, method, head.type.name, f"`{head.name}`")
        found = self._comparison.found
        culprit = _first_named(method, found.methods) or found.own
        self._comparison.findings.add("not-linked", culprit.place, "", message)


def _first_named(name: str, members: list[Member]) -> Member | None:
    for member in members:
        if member.name == name:
            return member
    return None


def _is_state(field: Member) -> bool:
    """A static field that nothing changes is a constant, and not state."""
    return not field.node.is_static or field.name in field.source.changed_fields
