"""Run the checks that the rubric asks for, on one parse of the submission."""

import functools
import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from grader.languages.interface import Observation
from grader.languages.java.compiler import COMPILER
from grader.languages.java.inspection import layout, naming
from grader.languages.java.inspection.source import Source
from grader.languages.java.inspection.structure import StructureCheck
from grader.results import Category, Finding
from grader.rubric.model import Assignment
from grader.rubric.rules import Forbidden, Style
from grader.submission import Submission

MAX_BYTES = 400_000
"""For a whole submission. A thousand lines of ordinary code have a tenth of it."""
_PER_RULE = 50  # findings; generated code could have thousands
_SHOWN = 8  # further lines that a message lists
_REACH_ANYTHING = {"main", "forName", "loadClass", "findClass"}
_UNREADABLE = (
    "This file is too large or too deeply nested to be checked against the assignment's rules. "
    "Make it shorter and simpler."
)


def watch(assignment: Assignment) -> list[str] | None:
    """The methods whose effect on the linked nodes the child is to observe."""
    structure = assignment.table.structure
    return list(structure.linked) if structure and structure.linked else None


def close() -> None:
    COMPILER.close()


def inspect(
    assignment: Assignment, submission: Submission, seen: Sequence[Observation]
) -> list[Finding]:
    table = assignment.table
    resolving = table.forbidden is not None
    template = _template(tuple(assignment.template.items()), resolving)
    names = dict.fromkeys([*table.submit, *sorted(submission.files)])
    own = {name: submission.files[name] for name in names if name in submission.files}
    sources, excessive = _read(own, assignment.provided, resolving)
    sources = _in_use(sources, assignment)
    findings: list[Finding] = []
    charged: set[str] = set()
    if table.structure:
        check = StructureCheck(sources, template, seen, table.structure)
        findings += check.run(table.submit)
        charged = check.charged
    if table.forbidden:
        findings += _forbidden(sources, template, table.forbidden)
    if table.style:
        findings += _style(sources, template, table.style, charged)
    categories: list[Category] = ["forbidden", "structure", "style"]
    priced = [each for each in categories if getattr(table, each)]
    dearest = max(priced, key=lambda each: getattr(table, each).deduction)
    for file in excessive.intersection(own):
        findings.append(
            Finding(rule="unreadable", category=dearest, file=file, message=_UNREADABLE)
        )
    order = list(own)
    findings.sort(key=lambda each: (order.index(each.file), each.line, each.rule, each.message))
    counts: Counter[str] = Counter()
    return [each for each in findings if _count(counts, each.rule) <= _PER_RULE]


def _count(counts: Counter[str], rule: str) -> int:
    counts[rule] += 1
    return counts[rule]


def _read(
    own: Mapping[str, bytes], provided: Mapping[str, bytes], resolving: bool
) -> tuple[dict[str, Source], frozenset[str]]:
    """Those of the `own` files that parse, and the files that are too much for the parser."""
    files = {name: data for name, data in {**provided, **own}.items() if name.endswith(".java")}
    room = MAX_BYTES + sum(len(data) for name, data in files.items() if name not in own)
    answer = COMPILER.ask("resolve" if resolving else "outline", files, {}, room)
    parsed = [name for name in own if name in answer.result]
    return {name: Source(name, own[name], answer.result[name]) for name in parsed}, answer.excessive


def _in_use(sources: Mapping[str, Source], assignment: Assignment) -> dict[str, Source]:
    """Not a tester that only `main` names, nor an old copy of a class under another file name."""
    homes = {_stem(file): file for file in assignment.provided if file.endswith(".java")}
    used = [file for file in sources if file in assignment.table.submit]
    # As in the build, which keeps the first of two classes with one name.
    for file in used + sorted(sources, key=lambda file: _stem(file) not in sources[file].classes):
        for name in sources[file].classes:
            homes.setdefault(name, file)
    for file in used:
        names = {
            node.name
            for node in sources[file].nodes
            if node.name in homes or node.name in _REACH_ANYTHING
            if node.kind not in ("METHOD", "VARIABLE") and not node.is_in_main
        }
        reached = homes.values() if names & _REACH_ANYTHING else [homes[name] for name in names]
        used += {each for each in reached if each in sources and each not in used}
    return {file: source for file, source in sources.items() if file in used}


def _stem(file: str) -> str:
    return posixpath.basename(file).removesuffix(".java")


@functools.lru_cache(maxsize=4)
def _template(files: tuple[tuple[str, bytes], ...], resolving: bool) -> dict[str, Source]:
    return _read(dict(files), {}, resolving)[0]


def _style(
    sources: Mapping[str, Source],
    template: Mapping[str, Source],
    policy: Style,
    charged: Collection[str],
) -> Iterator[Finding]:
    """At most one finding for each rule in each file. The template's lines and names are free."""
    free = {node.name for each in template.values() for node in naming.declarations(each)}
    free.update(charged)
    for source in sources.values():
        original = template.get(source.file)
        if original and original.lines == source.lines:
            continue
        given = set(original.lines if original else ())
        checks = {
            "missing-comment": layout.uncommented(source, original),
            "unclear-name": naming.unclear(source, free),
            "naming-convention": naming.unconventional(source, free),
            "indentation": layout.misindented(source, given),
            "white-space": layout.untidy(source, given),
            "long-line": layout.overlong(source, policy.line_length),
        }
        for rule, faults in checks.items():
            advice = {
                line: words
                for line, words in sorted(faults, reverse=True)
                if rule == "missing-comment" or source.lines[line - 1] not in given
            }
            if advice:
                first, *others = sorted(advice)
                message = advice[first] + _see_also(others)
                yield Finding(
                    rule=rule, category="style", file=source.file, line=first, message=message
                )


def _see_also(lines: list[int]) -> str:
    more = f" and {len(lines) - _SHOWN} more" if len(lines) > _SHOWN else ""
    listed = ", ".join(map(str, lines[:_SHOWN]))
    return f" See also line{'s' * (len(lines) > 1)} {listed}{more}." if lines else ""


def _forbidden(
    sources: Mapping[str, Source], template: Mapping[str, Source], policy: Forbidden
) -> Iterator[Finding]:
    """One finding for each forbidden thing, at its first use. Builtins are those of `java.lang`."""
    entries = [("forbidden-import", entry, entry) for entry in policy.imports]
    entries += [("forbidden-builtin", entry, f"java.lang.{entry}") for entry in policy.builtins]
    for rule, entry, full in [*entries, ("forbidden-import", "", "")] if entries else ():
        for source in sources.values():
            original = template.get(source.file)
            if line := _first_new_use(source, original, full):
                message = (
                    f"This assignment forbids `{entry}`. Write that part of the code yourself."
                    if entry
                    else "This loads a class whose name is computed, and some classes are "
                    "forbidden. Use the class by its name."
                )
                yield Finding(
                    rule=rule, category="forbidden", file=source.file, line=line, message=message
                )
                break


def _first_new_use(source: Source, original: Source | None, name: str) -> int | None:
    """The template's own uses are free, also when their lines were laid out anew."""

    def lines(each: Source) -> list[tuple[int, str]]:
        used = {line for line, full in each.uses if f"{full}.".startswith(f"{name}.")}
        return [(line, "".join(each.lines[line - 1].split())) for line in sorted(used)]

    theirs = lines(source)
    given = [text for _, text in lines(original)] if original else []
    new = [line for line, text in theirs if text not in given]
    return new[0] if new and (len(theirs) > len(given) or not given) else None
