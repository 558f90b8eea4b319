"""What all languages share when they compare a submission's classes with the template's.

The comparison itself is each language's own, and so is any message that quotes its syntax.
"""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from grader.results import Finding
from grader.rubric.rules import Structure
from grader.text import clip, legible

Place = tuple[str, int]
"""A file and a line in it."""

SIMILAR_SPELLING = 0.7
"""The least `difflib` ratio at which one name is taken for a misspelling of another."""
SAME_SPELLING = 1.0
"""The ratio of names that differ only in capitals and underscores."""
_MAX_NAME_COMPARED = 100
_MAX_MESSAGE = 400
_SAYS_EMPTY = re.compile(r"\b([Ee]mpty|null|None)\b")
_RETURNS_NONE = re.compile(r"(->|[Rr]eturns?:?)\s*None")
_SAYS_DUMMY = re.compile(r"dummy|sentinel|header", re.IGNORECASE)
_SEEN_WHILE_HIDDEN = {
    "field-type": "a field of {} held a value of another type than the template declares",
    "extra-field": "an object of {} had a field that the template does not have",
    "extra-method": "{} had a public method that the template does not have",
    "static": "a field of {} belonged to each object and should to the class, or the reverse",
    "missing-field": "an object of {} lacked a field of the template",
}


class StructureFindings:
    """Collects the structure findings of one submission, so that one mistake is one finding.

    A mistake is identified by its place and the name there. A member that several classes inherit
    is therefore reported once, by the first check that finds it.
    """

    def __init__(self, *, replace_extras: bool) -> None:
        """With `replace_extras`, a later finding of another kind replaces an `extra-` finding.

        What is merely extra to a subclass may be a base's member under a wrong name.
        """
        self._replace_extras = replace_extras
        self._by_mistake: dict[tuple[Place, str], Finding] = {}
        self.names: set[str] = set()
        """The student's names that have a finding, so that style does not charge them again."""

    def add(self, rule: str, place: Place, name: str, message: str) -> None:
        self.names.add(name)
        earlier = self._by_mistake.get((place, name))
        if earlier is None or self._replaces(rule, earlier):
            file, line = place
            message = legible(clip(message, _MAX_MESSAGE))
            self._by_mistake[place, name] = Finding(
                rule=rule, file=file, line=line, message=message
            )

    def _replaces(self, rule: str, earlier: Finding) -> bool:
        was_extra = earlier.rule.startswith("extra")
        return self._replace_extras and was_extra and not rule.startswith("extra")

    def as_list(self) -> list[Finding]:
        return list(self._by_mistake.values())


def is_allowed_extra(policy: Structure, class_name: str, member: str) -> bool:
    """Return whether a class may have this member although the template's does not."""
    return member == "main" or member in policy.allow or f"{class_name}.{member}" in policy.allow


def normalized(name: str) -> str:
    """Drop underscores and capitals, so that `_set_start` and `setStart` become the same."""
    return name.replace("_", "").lower()


def namesake(name: str, others: Sequence[str], cutoff: float = SIMILAR_SPELLING) -> str | None:
    """Return the one of `others` that looks most like another spelling of `name`, if any does.

    Of several that differ only in capitals and underscores, the first is returned.
    """
    by_spelling: dict[str, str] = {}
    for other in others:
        by_spelling.setdefault(normalized(other)[:_MAX_NAME_COMPARED], other)
    closest = get_close_matches(normalized(name), by_spelling, n=1, cutoff=cutoff)
    if not closest:
        return None
    return by_spelling[closest[0]]


def starts_without_node(description: str, template: str) -> bool:
    """Return whether a template says that a new list has no node.

    `description` is the part of its text that tells what a new object is like.
    """
    says_empty = _SAYS_EMPTY.search(_RETURNS_NONE.sub("", description))
    return bool(says_empty) and not _SAYS_DUMMY.search(template)


def dummy_node_message(class_name: str, head: str, nothing: str) -> str:
    return (
        f"A new {class_name} starts with a dummy node, but the template's list starts empty. "
        f"`{head}` must be `{nothing}` until the first element is added."
    )


def missing_base_message(class_name: str, base: str, heading: str) -> str:
    return f"{class_name} is no longer a `{base}`. Keep `{heading}`, as in the template."


def hidden_run_message(rule: str, class_name: str) -> str:
    """Word a violation that only hidden tests showed. It names nothing that a value could pick."""
    seen = _SEEN_WHILE_HIDDEN.get(rule, "{} differed from the template's class").format(class_name)
    return f"While the hidden tests ran, {seen}. Keep to the template on every path of your code."


def missing_message(noun: str, name: str) -> str:
    return f"There is no {noun} `{name}`. Add it, as in the template."


def misnamed_message(noun: str, name: str, found_name: str) -> str:
    return f"The {noun} `{found_name}` must be named `{name}`. Rename it."


def renamed_field_message(class_name: str, name: str, found_name: str, declaration: str) -> str:
    return (
        f"{class_name} has no field `{name}`, but it has `{found_name}`. "
        f"Use the template's field: `{declaration}`."
    )


def unused_field_message(class_name: str, name: str) -> str:
    return (
        f"{class_name} never reads its field `{name}`. "
        "Use it in the methods that the handout describes."
    )


def extra_field_message(class_name: str, name: str, advice: str) -> str:
    return f"{class_name} has an extra field `{name}`. {advice}"


def remove_field_advice(template_fields: Sequence[str]) -> str:
    if not template_fields:
        return "Remove it: the template has no fields."
    listed = ", ".join(f"`{name}`" for name in template_fields)
    return f"Remove it: the template has only {listed}."


def not_linked_message(class_name: str, method: str, node_class: str, head: str) -> str:
    """`head` names the field from which the nodes must be reachable, as the message shows it."""
    return (
        f"{class_name} is not really linked. `{method}` must put each element in a {node_class} "
        f"of its own that can be reached from {head}, and keep it nowhere else."
    )
