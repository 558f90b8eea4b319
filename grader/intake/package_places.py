"""Place a submission's source where files are known by their package and name, as in Java."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping

from grader.intake.required_files import RequiredFiles
from grader.languages.interface import language_named
from grader.rubric.model import Assignment

_DEEPEST_PACKAGE = 16


def places_by_package(
    tree: Mapping[str, bytes], assignment: Assignment, required: RequiredFiles
) -> dict[str, str]:
    """Return the place in the program of each source file that is not a required one.

    A copy of a template's file takes that file's place. Any other goes at the top, whatever folder
    it came in, unless it needs its package's folder to tell it from a file of the same name.
    """
    conventions = language_named(assignment.table.language).files
    template = {}
    for name, data in assignment.template.items():
        if conventions.is_source(name):
            template[conventions.package_path(name, data)] = name
    package_paths = {}
    namesakes = defaultdict(set)
    for path in filter(conventions.is_source, tree):
        package_paths[path] = conventions.package_path(path, tree[path])
        namesakes[posixpath.basename(path)].add(package_paths[path])
    in_use = _packages_in_use(tree, package_paths, required)
    # The student may have put the work in another package than the template's.
    for wanted, match in required.chosen.items():
        if match.path in package_paths:
            template[package_paths.pop(match.path)] = wanted

    places = {}
    for path, package_path in package_paths.items():
        name = posixpath.basename(path)
        originals = {each for each in template.values() if posixpath.basename(each) == name}
        if package_path in template:
            places[path] = template[package_path]
        elif len(namesakes[name]) > 1 and posixpath.dirname(package_path) in in_use:
            places[path] = package_path
        elif len(originals) == 1:
            [places[path]] = originals
        else:
            places[path] = name
    return places


def _packages_in_use(
    tree: Mapping[str, bytes], package_paths: Mapping[str, str], required: RequiredFiles
) -> set[str]:
    """Return the folders of the packages that hold required work, or that some source names.

    Any other package, such as `old`, may well hold nothing but copies.
    """
    folders = {path: posixpath.dirname(each) for path, each in package_paths.items()}
    in_use = {folders[match.path] for match in required.chosen.values() if match.path in folders}
    qualifiers: set[bytes] = set()
    for path in folders:
        for dotted in re.findall(rb"[\w.]+", tree[path]):
            parts = dotted.split(b".", _DEEPEST_PACKAGE)
            qualifiers.update(b"/".join(parts[:end]) for end in range(1, len(parts)))
    return in_use | {folder for folder in folders.values() if folder.encode() in qualifiers}
