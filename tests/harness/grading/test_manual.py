"""The README and the pages on tests and the API stay true."""

import re
import shlex

import pytest
from courses import ROOT, STATS, grading, run_grader, write_course

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_the_readme_leads_to_every_page(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text("utf-8")


def test_the_readmes_first_command_writes_its_reports(tmp_path):
    _, _, *arguments, _ = shlex.split(blocks("README.md", "sh")[0].splitlines()[0])
    assert run_grader(*arguments, tmp_path, cwd=ROOT).returncode == 0
    written = {path.name for path in tmp_path.iterdir()}
    assert written == {"report.html", "feedback.html", "results.json"}


def test_the_example_suite_shares_its_points_as_described(tmp_path):
    (suite,) = blocks("docs/writing-tests.md", "python")
    with grading(write_course(tmp_path, tests=suite)) as grade:
        tests = grade(STATS).suites[0].tests
    assert [test.score for test in tests] == [3.75, 3.75, 2.5]


def test_the_api_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(blocks("docs/architecture.md", "python")[0], names)
    assert "extra-field" in capsys.readouterr().out
    assert names["results"].score == 100
