"""Find the classes and methods that the rubric forbids, as the compiler resolved their names."""

from collections.abc import Mapping

from grader.inspection.forbidden import computed_import, forbidden_use
from grader.inspection.structure import Place
from grader.languages.java.inspection.source import Source
from grader.results import Finding
from grader.rubric.rules import Forbidden

_COMPUTED_NAME = ""
"""How `Source.uses` lists a class that is loaded by a computed name."""
_COMPUTED_NAME_MESSAGE = (
    "This loads a class whose name is computed, and some classes are forbidden. "
    "Use the class by its name."
)


def forbidden_findings(
    sources: Mapping[str, Source], template: Mapping[str, Source], policy: Forbidden
) -> list[Finding]:
    """Report each forbidden thing once, at its first use. Builtins are those of `java.lang`."""
    findings = []
    for entry in policy.imports:
        if place := _first_use(sources, template, entry):
            findings.append(forbidden_use("forbidden-import", f"`{entry}`", *place))
    for entry in policy.builtins:
        if place := _first_use(sources, template, f"java.lang.{entry}"):
            findings.append(forbidden_use("forbidden-builtin", f"`{entry}`", *place))
    if policy.imports or policy.builtins:
        place = _first_use(sources, template, _COMPUTED_NAME)
        if place:
            findings.append(computed_import(_COMPUTED_NAME_MESSAGE, *place))
    return findings


def _first_use(
    sources: Mapping[str, Source], template: Mapping[str, Source], name: str
) -> Place | None:
    """The template's own uses are free, even if the student reformatted their lines."""
    for source in sources.values():
        uses = _lines_using(source, name)
        template_uses = []
        if source.file in template:
            template_uses = list(_lines_using(template[source.file], name).values())
        if len(uses) <= len(template_uses):
            continue
        for line, text in uses.items():
            if text not in template_uses:
                return source.file, line
    return None


def _lines_using(source: Source, name: str) -> dict[int, str]:
    """Map each line that uses `name`, or a member of it, to its text without white space."""
    lines = {}
    for line, used_name in sorted(source.uses):
        if line not in lines and f"{used_name}.".startswith(f"{name}."):
            lines[line] = "".join(source.lines[line - 1].split())
    return lines
