"""The guide's commands work, and the references agree with the code."""

import json
import re
import shlex
import shutil
import typing

import msgspec
import pytest
from courses import ROOT, run_grader

from grader.rubric.model import RubricTable
from grader.rubric.paths import list_files
from grader.rubric.problems import SEVERITIES
from grader.rubric.table import Table

SECTIONS = {
    "RubricTable": "Top level",
    "AssignmentTable": "Assignments",
    "Suite": "Suites",
    "Faulty": "Faulty versions",
    "Forbidden": "Forbidden names",
    "Price": "Prices of single rules",
    "Late": "Lateness",
    "Manual": "Manual categories",
    "ManualItem": "Manual items",
    "Known": "Known submissions",
}


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def tables_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Table):
        yield annotation
        for field in msgspec.structs.fields(annotation):
            yield from tables_in(field.type)
    else:
        for argument in typing.get_args(annotation):
            yield from tables_in(argument)


def default_of(field):
    if field.required:
        return "required"
    value = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    if isinstance(value, Table):
        return "its defaults"
    return "none" if value is None else f"`{json.dumps(value)}`"


@pytest.mark.parametrize("table", dict.fromkeys(tables_in(RubricTable)), ids=lambda t: t.__name__)
def test_the_rubric_reference_lists_every_key_with_its_default(table):
    heading = SECTIONS.get(table.__name__, table.__name__)
    section = read("rubric.md").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    listed = dict(re.findall(r"^\| `(\w+)` \| (.+?) \|", section, re.MULTILINE))
    assert listed == {field.name: default_of(field) for field in msgspec.structs.fields(table)}
    rules = re.findall(r"`([\w-]+)`", section.partition("[Rules]")[2])
    assert sorted(rules) == sorted(getattr(table, "RULES", ()))


def test_the_command_reference_lists_every_problem_with_its_severity():
    tables = re.findall(r"^\| (Error|Warning) \|.*\n((?:\|.*\n)+)", read("authoring.md"), re.M)
    listed = {
        rule: severity.lower()
        for severity, rows in tables
        for rule in re.findall(r"^\| `([\w-]+)`", rows, re.MULTILINE)
    }
    assert listed == SEVERITIES


def obey(words, folder):
    """The guide's few shell commands, on any system. Returns the new folder and the output."""
    match words:
        case ["grader", *arguments]:
            done = run_grader(*arguments, cwd=folder)
            assert done.returncode == 0, done.stdout + done.stderr
            return folder, done.stdout
        case ["cat", file]:
            return folder, (folder / file).read_text(encoding="utf-8")
        case ["cd", inside]:
            return folder / inside, ""
        case ["cp", source, target]:
            shutil.copy(folder / source, folder / target)
        case ["cp", "-r", source, target]:
            shutil.copytree(folder / source, folder / target / (folder / source).name)
        case _:
            pytest.fail(f"The guide has a command that this test cannot run: {words}")
    return folder, ""


def follow(guide, folder):
    """Do what a part of the guide says, check what it shows, and return the folder reached."""
    for kind, block in re.findall(r"^```(.*)\n((?s:.*?))^```", guide, re.M):
        if kind.startswith("toml append="):
            with (folder / kind.partition("=")[2]).open("a", encoding="utf-8") as file:
                file.write(f"\n{block}")
            continue
        assert kind == "console"
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            folder, printed = obey(shlex.split(command), folder)
            pattern = "(?:.*\n)*".join(map(re.escape, shown.split("...\n")))
            assert re.fullmatch(pattern, printed), f"$ {command}\n{printed}"
    return folder


def test_the_guide_prints_what_it_shows_and_builds_the_shipped_example(tmp_path, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    example = shutil.copytree(ROOT / "examples/rainfall", tmp_path / "examples/rainfall")
    shutil.copytree(ROOT / "examples/rainfall-class", tmp_path / "examples/rainfall-class")
    shutil.copytree(ROOT / "examples/own-tests", tmp_path / "examples/own-tests")
    steps, additions = read("instructors.md").split("\n## Grade students' own tests\n")
    folder = follow(steps, tmp_path)

    def texts(top):
        files = list_files(top, {top / "out", top / "kit.zip"})
        return {name: path.read_text(encoding="utf-8") for name, path in files.items()}

    assert texts(folder) == texts(example)
    follow(additions, folder)
