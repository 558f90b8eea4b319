"""Make a `Submission` of a tree: find the required files, repair them, and say what was done."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.errors import AssignmentError, InputError
from grader.files.decoding import decode_name, decode_text
from grader.files.ignored import split_ignored
from grader.files.trees import Tree, passed_over_in, read_tree, with_zips_opened
from grader.intake.allowed_files import FreeFiles, copies_made_by_builds
from grader.intake.assignment_detection import choose_assignment, recognise
from grader.intake.helper_files import HelperFiles, find_helper_files
from grader.intake.required_files import Candidates, RequiredFiles
from grader.intake.unread_work import refuse_unread_work
from grader.languages.interface import language_named, source_suffixes
from grader.languages.source_files import FileConventions
from grader.notebook_script import notebook_for
from grader.results import Finding
from grader.rubric.load import load_rubric
from grader.rubric.model import Assignment
from grader.submission import Submission
from grader.suggestions import listing

__all__ = ["choose_assignment", "read_submission", "take_submission"]


def read_submission(path: Path | str, assignment: Assignment) -> Submission:
    """Read the submission in a folder, a zip or a lone file, named after it."""
    name = decode_name(os.fsencode(os.path.basename(os.path.abspath(path))))
    return take_submission(name, read_tree(path), assignment)


def take_submission(name: str, tree: Mapping[str, bytes], assignment: Assignment) -> Submission:
    """Make a submission of files that are already in memory.

    What is missing or misnamed is recorded in it. Two versions of one file raise `InputError`, and
    so does work that may lie in a file which is not graded.
    """
    # A tree may have been cut from a class's download, or made by a caller.
    kept, ignored = split_ignored(tree)
    tree = Tree({path: tree[path] for path in kept}, ignored | passed_over_in(tree))
    tree, required = _find_required(name, tree, assignment)
    free = FreeFiles(assignment)
    helpers = find_helper_files(name, tree, assignment, required, free)
    origins = {wanted: match.path for wanted, match in required.chosen.items()} | helpers.origins
    conventions = language_named(assignment.table.language).files
    files, repairs = _repair(tree, origins, helpers.provided, conventions)
    missing = [wanted for wanted in assignment.table.submit if wanted not in required.chosen]
    other = _other_assignment(tree, assignment) if missing else None
    explained = set(helpers.used)
    if other and not required.chosen:
        explained.update(path for path in tree if path.endswith(source_suffixes()))
    refuse_unread_work(name, tree, assignment, required, explained)
    problems = _problems(tree, missing, assignment, other)
    findings: list[Finding] = []
    if assignment.table.files is not None:
        findings += _missing_files(missing, required, problems)
        findings += _wrong_names(required)
        if required.chosen:
            findings += _extra_files(tree, assignment, required, helpers, free)
    notes = [*_move_notes(required), *required.notes, *repairs, *helpers.notes]
    notes += _replacement_notes(tree, helpers, assignment)
    roots = {match.root for match in required.chosen.values()} or {""}
    handed_in = {path.removeprefix(root) for path in tree for root in roots}
    return Submission(
        name,
        files,
        origins,
        tuple(findings),
        tuple(problems),
        tuple(notes),
        tuple(sorted(handed_in)),
    )


def _find_required(
    name: str, tree: Mapping[str, bytes], assignment: Assignment
) -> tuple[Mapping[str, bytes], RequiredFiles]:
    """Return the tree, with any zips opened that had to be, and the required files in it.

    A zip is opened only for work that is not loose: a kit's hand-in zip may be out of date. In
    the tree, a notebook that is graded holds its script.
    """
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
        if not candidates or unpacked.improve_on(candidates):
            tree, candidates = wider, unpacked
    required = candidates.pick(name)
    return Tree({**tree, **required.scripts}, passed_over_in(tree)), required


def _repair(
    tree: Mapping[str, bytes],
    origins: dict[str, str],
    provided: dict[str, str],
    conventions: FileConventions,
) -> tuple[dict[str, bytes], list[str]]:
    """Return the files by their place in the program, and a note of each repair.

    Source becomes UTF-8, and imports renamed files by their new names.
    """
    place_by_path = {path: place for place, path in origins.items()} | provided
    moved = _moved_modules(place_by_path, conventions)
    files = {}
    paths_by_repair = defaultdict(list)
    for place, path in origins.items():
        if not conventions.is_source(place):
            files[place] = tree[path]
            continue
        text, repair = decode_text(tree[path])
        if repair:
            paths_by_repair[repair].append(path)
        if moved and conventions.redirect:
            redirected = conventions.redirect(text, place, moved)
            if redirected != text:
                paths_by_repair["imports changed to match the names that were graded"].append(path)
            text = redirected
        files[place] = text.encode()
    notes = [f"{listing(paths)}: {repair}." for repair, paths in paths_by_repair.items()]
    return files, notes


def _moved_modules(place_by_path: dict[str, str], conventions: FileConventions) -> dict[str, str]:
    """Map old module names to new: `src/Set.py` may have been imported as `Set` or `src.Set`."""

    def module_parts(path: str) -> list[str]:
        return path.removesuffix(conventions.suffix).removesuffix("/__init__").split("/")

    sources = []
    names_in_use = set()
    for path, place in place_by_path.items():
        if conventions.is_source(place):
            new = module_parts(place)
            sources.append((module_parts(path), new))
            names_in_use.update([new[0], ".".join(new)])
    moved = {}
    for old, new in sources:
        # The import may have started at any of the wrapper folders.
        for start in range(max(1, len(old) - len(new) + 1)):
            old_name = ".".join(old[start:])
            if old_name not in names_in_use and old[start] not in conventions.reserved:
                moved[old_name] = ".".join(new)
    return moved


def _move_notes(required: RequiredFiles) -> Iterator[str]:
    """Tell the student of work that lay in a folder, or had another name."""
    roots = sorted({match.root for match in required.chosen.values()} - {""})
    if roots:
        yield f"The work was found in {listing(roots)}."
    for wanted, match in required.chosen.items():
        if match.path != match.root + wanted:
            yield f"`{match.path}` was graded as `{wanted}`."


def _replacement_notes(
    tree: Mapping[str, bytes], helpers: HelperFiles, assignment: Assignment
) -> Iterator[str]:
    """Tell the student of each provided file whose changes were not used."""
    for path, provided in helpers.provided.items():
        theirs = tree[path]
        ours = assignment.template[provided]
        if provided.lower() == "readme.md":  # the student kit adds its own instructions to it
            continue
        if theirs != ours and decode_text(theirs)[0].split() != decode_text(ours)[0].split():
            yield f"`{path}` differs from the provided `{provided}`, which was used in its place."


def _problems(
    tree: Mapping[str, bytes], missing: list[str], assignment: Assignment, other: str | None
) -> list[str]:
    """Explain missing files by their likeliest cause. `other` is the assignment that they fit."""
    if not missing:
        return []
    needs = f"`{assignment.name}` needs {listing(assignment.table.submit, most=20)}."
    if not tree:
        return [f"The submission is empty. {needs}"]
    if other:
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
    """Return another assignment of the rubric, if the files clearly belong to it."""
    try:
        found = recognise(load_rubric(assignment.rubric), tree)
    except AssignmentError:  # Another machine of a cluster has the assignment, but no rubric.
        return None
    return None if found == assignment.name else found


def _finding(rule: str, file: str, message: str) -> Finding:
    return Finding(rule=rule, category="files", file=file, message=message)


def _missing_files(
    missing: list[str], required: RequiredFiles, problems: list[str]
) -> Iterator[Finding]:
    if not required.chosen:  # One mistake: the wrong thing was handed in.
        yield _finding("missing-file", missing[0], problems[0])
        return
    for wanted in missing:
        yield _finding("missing-file", wanted, f"`{wanted}` is missing. Hand it in with the rest.")


def _wrong_names(required: RequiredFiles) -> Iterator[Finding]:
    for wanted, match in required.chosen.items():
        if match.misnamed:
            name = posixpath.basename(wanted)
            if match.path in required.scripts:
                name = notebook_for(name)
            yield _finding(
                "wrong-name", wanted, f"`{match.path}` has the wrong name. Call it `{name}`."
            )


def _extra_files(
    tree: Mapping[str, bytes],
    assignment: Assignment,
    required: RequiredFiles,
    helpers: HelperFiles,
    free: FreeFiles,
) -> Iterator[Finding]:
    """Yield a finding for each file that serves nothing. A folder of them counts once."""
    conventions = language_named(assignment.table.language).files
    chosen = [match.path for match in required.chosen.values()]
    accounted_for = {*chosen, *required.copies, *helpers.used, *helpers.provided}
    missing_definitions: set[str] = set()
    for wanted in assignment.table.submit:
        if wanted not in required.chosen:
            missing_definitions |= conventions.defines(assignment.template[wanted])
    build_copies = copies_made_by_builds(tree)
    paths_by_entry = defaultdict(list)
    for path in sorted(tree.keys() - accounted_for):
        wrapper = required.wrapper_of(path)
        inner_path = path.removeprefix(wrapper)
        if inner_path in free or path in build_copies:
            continue
        # A missing file under a name that was not recognised has its own deduction already.
        if missing_definitions and missing_definitions & conventions.defines(tree[path]):
            continue
        top, slash, _ = inner_path.partition("/")
        paths_by_entry[wrapper + top + slash].append(path)
    for entry, paths in paths_by_entry.items():
        if len(paths) == 1:
            what = f"`{paths[0]}` was not asked for, and your work does not use it."
        else:
            what = f"The folder `{entry}` has {len(paths)} files that were not asked for."
        yield _finding("extra-file", paths[0], f"{what} Leave it out.")
