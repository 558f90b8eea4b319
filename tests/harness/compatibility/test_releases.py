"""Programs written for an earlier release keep working, and what it stored opens whole."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
from courses import run_grader
from public_surface import public_surface

import grader

pytestmark = pytest.mark.quick

RELEASES = sorted(path for path in (Path(__file__).parent / "samples").iterdir() if path.is_dir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    """A copy of what the release wrote."""
    return shutil.copytree(request.param, tmp_path / "release")


def recorded_surface(release):
    return set((release / "surface.txt").read_text().splitlines())


def assert_holds(loaded, stored):
    """Each stored value is in the loaded data. A later release may add keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(loaded[key], value)
    elif isinstance(stored, list):
        for inner, value in zip(loaded, stored, strict=True):
            assert_holds(inner, value)
    else:
        assert loaded == stored


def points(results):
    tests = [
        (test.id, test.outcome, test.score) for suite in results.suites for test in suite.tests
    ]
    findings = [(finding.rule, finding.line, finding.deduction) for finding in results.findings]
    return results.score, results.max_score, tests, findings


def test_every_name_argument_attribute_flag_and_key_is_still_there(release):
    recorded = {line for line in recorded_surface(release) if not line.startswith("required ")}
    assert sorted(recorded - public_surface()) == []


def test_no_released_function_or_command_needs_a_further_argument(release):
    recorded = recorded_surface(release)
    released = {line.split()[1] for line in recorded if line.startswith(("name", "attr", "comm"))}
    newly_required = [
        line
        for line in public_surface() - recorded
        if line.startswith("required ") and line.split()[1].rsplit("(", 1)[0] in released
    ]
    assert newly_required == []


def test_the_rubric_gives_the_same_grade(release):
    results = grader.grade(release / "submissions/ben", rubric=release / "course")
    assert points(results) == points(grader.load_results(release / "results.json"))


def test_the_results_open_whole_and_can_be_shown_again(release):
    results = grader.load_results(release / "results.json")
    assert_holds(msgspec.to_builtins(results), json.loads((release / "results.json").read_bytes()))
    grader.write_reports(results, release / "again")
    assert "Look at every number." in (release / "again/feedback.html").read_text("utf-8")


@pytest.mark.parametrize(("student", "score"), [("ada", 6), ("ben", 4.5)])
def test_the_kit_still_checks_work(release, student, score):
    shutil.copy(release / "submissions" / student / "stats.py", release / "kit")
    results = json.loads(run_grader("check", "--json", cwd=release / "kit").stdout)
    assert (results["score"], results["notes"]) == (score, [])
    assert results["withheld"] == [{"name": "Hidden", "points": 4}]


def test_the_kits_manifest_opens_whole(release):
    kit = grader.open_assignment(grader.load_rubric(release / "kit"), "stats")
    with grader.Grader(kit) as warm:
        loaded = msgspec.to_builtins(warm.baseline())
    assert_holds(loaded, json.loads((release / "kit/.grader/manifest.json").read_bytes()))


def test_the_class_folder_opens_whole_and_exports_the_same_grades(release):
    loaded = msgspec.to_builtins(grader.load_class(release / "class"))
    assert_holds(loaded, json.loads((release / "class/.grader/class.json").read_bytes()))
    exported = grader.export(release / "class", "canvas")
    assert exported.path.read_bytes() == (release / "canvas.csv").read_bytes()


def test_a_regrade_of_the_class_folder_keeps_its_sheets_and_moves_no_grade(release):
    before = grader.load_class(release / "class")
    after = grader.batch(release / "submissions", release / "class", rubric=release / "course")
    assert after.moved == ()
    assert [(each.person, each.score, each.adjustments) for each in after.students] == [
        (each.person, each.score, each.adjustments) for each in before.students
    ]
