"""Match a Java submission's classes with the template's, and check each pair."""

from collections.abc import Mapping, Sequence

from grader.inspection.structure import (
    SIMILAR_SPELLING,
    StructureFindings,
    misnamed_message,
    missing_base_message,
    missing_message,
)
from grader.languages.interface import Observation
from grader.languages.java.inspection.comparison import ClassComparison, member_namesake
from grader.languages.java.inspection.fields import FieldCheck
from grader.languages.java.inspection.methods import MethodCheck
from grader.languages.java.inspection.outline import Member, Outline, simple_name
from grader.languages.java.inspection.source import Source
from grader.rubric.rules import Structure
from grader.suggestions import listing


def check_structure(
    sources: Mapping[str, Source],
    template: Mapping[str, Source],
    submit: Sequence[str],
    seen: Sequence[Observation],
    policy: Structure,
) -> StructureFindings:
    """Compare the classes of the required files, which `submit` lists, with the template's."""
    findings = StructureFindings(replace_extras=False)
    _check_package_lines(sources, template, findings)
    template_classes = _top_level_classes(template)
    student_classes = _top_level_classes(sources)
    new_classes = [cls for cls in student_classes.values() if cls.name not in template_classes]

    present = []
    misnamed = set()
    for source in sources.values():
        original = template.get(source.file)
        # An untouched file already costs its tests.
        if source.file not in submit or original is None or original.lines == source.lines:
            continue
        for name in original.classes:
            if name in student_classes:
                # Another package may have a class of the same name.
                found = student_classes[name]
                if name in source.classes:
                    found = Member(source, source.classes[name])
                present.append((Member(original, original.classes[name]), found))
            elif other := member_namesake(name, new_classes, SIMILAR_SPELLING):
                misnamed.add(other.name)
                message = misnamed_message("class", name, other.name)
                findings.add("missing-class", other.place, other.name, message)
            else:
                message = missing_message("class", name)
                findings.add("missing-class", (source.file, 1), name, message)

    for wanted, found in present:
        comparison = ClassComparison(
            wanted=Outline(wanted, template_classes),
            found=Outline(found, template_classes | student_classes),
            student_files=sources.keys(),
            misnamed_classes=misnamed,
            policy=policy,
            findings=findings,
        )
        _check_type_parameters(comparison)
        _check_bases(comparison)
        is_unfinished = MethodCheck(comparison).run()
        FieldCheck(comparison, template_classes, seen, is_unfinished=is_unfinished).run()
    return findings


def _top_level_classes(sources: Mapping[str, Source]) -> dict[str, Member]:
    classes = {}
    for source in sources.values():
        for name, node in source.classes.items():
            classes[name] = Member(source, node)
    return classes


def _check_package_lines(
    sources: Mapping[str, Source], template: Mapping[str, Source], findings: StructureFindings
) -> None:
    """Report all `package` lines as one mistake, since an editor puts one in every file."""
    places = []
    for source in sources.values():
        original = template.get(source.file)
        if original is None or not original.root.of_kind("PACKAGE"):
            for node in source.root.of_kind("PACKAGE"):
                places.append((source.file, source.line_of(node)))
    if not places:
        return
    other_files = [file for file, _ in places[1:]]
    also = f", here and in {listing(other_files)}" if other_files else ""
    message = f"Remove the `package` line{also}. The work was graded as if it were absent."
    findings.add("package-line", places[0], "", message)


def _check_bases(comparison: ClassComparison) -> None:
    """The class must still be all that the template's heading says, directly or through a base."""
    wanted = comparison.wanted.own.node
    found = comparison.found
    required = list(filter(None, [wanted.type, *wanted.interfaces]))
    known = {*map(simple_name, required), *(cls.name for cls in found.lineage)}
    supertypes = {"Object"}
    for cls in found.lineage:
        for written in filter(None, [cls.node.type, *cls.node.interfaces]):
            name = written.partition("<")[0]
            of_jdk = cls.source.library.get(name)
            if not of_jdk and simple_name(name) not in known:
                return  # A nested type, or one of the course's jars, may be all that is required.
            supertypes.update(map(simple_name, of_jdk or [name]))
    if supertypes & comparison.misnamed_classes:
        return
    for written in required:
        if simple_name(written) not in supertypes:
            extends = written == wanted.type or wanted.kind == "INTERFACE"
            heading = f"{'extends' if extends else 'implements'} {written}"
            message = missing_base_message(comparison.name, simple_name(written), heading)
            comparison.findings.add("missing-base", found.own.place, written, message)


def _check_type_parameters(comparison: ClassComparison) -> None:
    wanted = comparison.wanted.own.node.variables
    if wanted and not comparison.found.own.node.variables:
        heading = f"{comparison.name}<{', '.join(wanted)}>"
        message = f"{comparison.name} must be generic. Declare `{heading}`."
        comparison.report("signature", comparison.found.own, message)
