"""Make a `Submission` of a tree: find the required files, repair them, and say what was done."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.errors import AssignmentError, InputError
from grader.files.decoding import decode_name, decode_text
from grader.files.ignored import without_ignored
from grader.files.trees import read_tree, with_zips_opened
from grader.intake.allowed_files import FreeFiles
from grader.intake.assignment_detection import choose_assignment, recognise
from grader.intake.helper_files import Companions, gather
from grader.intake.required_files import Candidates, Picks
from grader.languages.interface import language_named
from grader.languages.source_files import FileConventions
from grader.results import Finding
from grader.rubric.load import load_rubric
from grader.rubric.model import Assignment
from grader.submission import Submission
from grader.suggestions import listing

__all__ = ["choose_assignment", "read_submission", "take_submission"]


def read_submission(path: Path | str, assignment: Assignment) -> Submission:
    """The submission in a folder, a zip or a lone file, named after it."""
    name = decode_name(os.fsencode(os.path.basename(os.path.abspath(path))))
    return take_submission(name, read_tree(path), assignment)


def take_submission(name: str, tree: Mapping[str, bytes], assignment: Assignment) -> Submission:
    """What is missing or misnamed is recorded. Two versions of one file raise `InputError`."""
    # A tree may have been cut from a class's download, or made by a caller.
    tree, picks = _find_required(
        name, {path: tree[path] for path in without_ignored(tree)}, assignment
    )
    free = FreeFiles(assignment)
    companions = gather(name, tree, assignment, picks, free)
    origins = {wanted: match.path for wanted, match in picks.chosen.items()} | companions.origins
    conventions = language_named(assignment.table.language).files
    files, repairs = _repair(tree, origins, companions.provided, conventions)
    missing = [wanted for wanted in assignment.table.submit if wanted not in picks.chosen]
    problems = _problems(tree, missing, assignment)
    findings: list[Finding] = []
    if assignment.table.files is not None:
        findings += _missing_files(missing, picks, problems)
        findings += _wrong_names(picks)
        if picks.chosen:
            findings += _extra_files(tree, assignment, picks, companions, free)
    notes = [*_moves(picks), *picks.notes, *repairs, *companions.notes]
    notes += _replacements(tree, companions, assignment)
    return Submission(name, files, origins, tuple(findings), tuple(problems), tuple(notes))


def _find_required(
    name: str, tree: Mapping[str, bytes], assignment: Assignment
) -> tuple[Mapping[str, bytes], Picks]:
    """Zips are opened only for work that is not loose: a kit's hand-in zip may be out of date."""
    candidates = Candidates(tree, assignment)
    wider_trees = with_zips_opened(tree, name)
    while not candidates.are_enough:
        try:
            wider = next(wider_trees)
        except StopIteration:
            break
        except InputError:
            if not candidates:
                raise
            break
        unpacked = Candidates(wider, assignment)
        if not candidates or unpacked.add_to(candidates):
            tree, candidates = wider, unpacked
    return tree, candidates.pick(name)


def _repair(
    tree: Mapping[str, bytes],
    origins: dict[str, str],
    provided: dict[str, str],
    conventions: FileConventions,
) -> tuple[dict[str, bytes], list[str]]:
    moved = _moved_modules({path: place for place, path in origins.items()} | provided, conventions)
    files = {}
    repaired = defaultdict(list)
    for place, path in origins.items():
        files[place] = tree[path]
        if conventions.is_source(place):
            text, repair = decode_text(tree[path])
            if repair:
                repaired[repair].append(path)
            mended = (
                conventions.redirect(text, place, moved) if moved and conventions.redirect else text
            )
            if mended != text:
                repaired["imports changed to match the names that were graded"].append(path)
            files[place] = mended.encode()
    return files, [f"{listing(paths)}: {repair}." for repair, paths in repaired.items()]


def _moved_modules(places: dict[str, str], conventions: FileConventions) -> dict[str, str]:
    """New module names by old: `src/Set.py` may have been imported as `Set` or as `src.Set`."""

    def parts(path: str) -> list[str]:
        return path.removesuffix(conventions.suffix).removesuffix("/__init__").split("/")

    sources = {path: place for path, place in places.items() if conventions.is_source(place)}
    current = {parts(place)[0] for place in sources.values()}
    current |= {".".join(parts(place)) for place in sources.values()}
    moved = {}
    for path, place in sources.items():
        old, new = parts(path), parts(place)
        for start in range(max(1, len(old) - len(new) + 1)):
            name = ".".join(old[start:])
            if name not in current and old[start] not in conventions.reserved:
                moved[name] = ".".join(new)
    return moved


def _moves(picks: Picks) -> Iterator[str]:
    if roots := sorted({match.root for match in picks.chosen.values()} - {""}):
        yield f"The work was found in {listing(roots)}."
    for wanted, match in picks.chosen.items():
        if match.path != match.root + wanted:
            yield f"`{match.path}` was graded as `{wanted}`."


def _replacements(
    tree: Mapping[str, bytes], companions: Companions, assignment: Assignment
) -> Iterator[str]:
    for path, provided in companions.provided.items():
        theirs, ours = tree[path], assignment.template[provided]
        if provided.lower() == "readme.md":  # the student kit adds its own instructions to it
            continue
        if theirs != ours and decode_text(theirs)[0].split() != decode_text(ours)[0].split():
            yield f"`{path}` differs from the provided `{provided}`, which was used in its place."


def _problems(tree: Mapping[str, bytes], missing: list[str], assignment: Assignment) -> list[str]:
    if not missing:
        return []
    needs = f"`{assignment.name}` needs {listing(assignment.table.submit, most=20)}."
    if not tree:
        return [f"The submission is empty. {needs}"]
    if other := _other_assignment(tree, assignment):
        return [
            f"This looks like the wrong assignment: its files belong to `{other}`. {needs} "
            f"Missing: {listing(missing, most=20)}."
        ]
    if len(missing) == len(assignment.table.submit):
        return [
            "Every required file is missing, so this may be the wrong assignment. "
            f"The submission has {listing(tree)}, but {needs}"
        ]
    return [f"`{wanted}` is missing." for wanted in missing]


def _other_assignment(tree: Mapping[str, bytes], assignment: Assignment) -> str | None:
    try:
        found = recognise(load_rubric(assignment.rubric), tree)
    except AssignmentError:  # Another machine of a cluster has the assignment, but no rubric.
        return None
    return None if found == assignment.name else found


def _finding(rule: str, file: str, message: str) -> Finding:
    return Finding(rule=rule, category="files", file=file, message=message)


def _missing_files(missing: list[str], picks: Picks, problems: list[str]) -> Iterator[Finding]:
    if not picks.chosen:  # One mistake: the wrong thing was handed in.
        yield _finding("missing-file", missing[0], problems[0])
        return
    for wanted in missing:
        yield _finding("missing-file", wanted, f"`{wanted}` is missing. Hand it in with the rest.")


def _wrong_names(picks: Picks) -> Iterator[Finding]:
    for wanted, match in picks.chosen.items():
        if match.misnamed:
            name = posixpath.basename(wanted)
            yield _finding(
                "wrong-name", wanted, f"`{match.path}` has the wrong name. Call it `{name}`."
            )


def _extra_files(
    tree: Mapping[str, bytes],
    assignment: Assignment,
    picks: Picks,
    companions: Companions,
    free: FreeFiles,
) -> Iterator[Finding]:
    conventions = language_named(assignment.table.language).files
    chosen = [match.path for match in picks.chosen.values()]
    accounted = {*chosen, *picks.copies, *companions.used, *companions.provided}
    absent = {
        name
        for wanted in assignment.table.submit
        if wanted not in picks.chosen
        for name in conventions.defines(assignment.template[wanted])
    }
    extras = defaultdict(list)
    for path in sorted(tree.keys() - accounted):
        root = picks.wrapper_of(path)
        inner = path.removeprefix(root)
        # A missing file under a name that was not recognised has been charged already.
        if inner not in free and not (absent and absent & conventions.defines(tree[path])):
            top, slash, _ = inner.partition("/")
            extras[root + top + slash].append(path)
    for entry, paths in extras.items():
        if len(paths) == 1:
            what = f"`{paths[0]}` was not asked for, and your work does not use it."
        else:
            what = f"The folder `{entry}` has {len(paths)} files that were not asked for."
        yield _finding("extra-file", paths[0], f"{what} Leave it out.")
