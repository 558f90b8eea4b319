"""The README and the pages on tests and the API stay true."""

import ast
import re
import shlex
import shutil
from textwrap import dedent

import pytest
from courses import ROOT, STATS, STATS_TESTS, grading, run_grader, write_course, write_tree

import grader

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_the_readme_leads_to_every_page(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_to_a_heading_finds_it(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]


def test_every_message_in_the_troubleshooting_page_is_one_of_the_graders():
    trees = [ast.parse(path.read_bytes()) for path in (ROOT / "grader").rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    texts = "\n".join(node.value for node in nodes if isinstance(node.value, str))
    page = (ROOT / "docs/troubleshooting.md").read_text("utf-8")
    cells = re.findall(r'^\| "(.*?)" \|', page, re.MULTILINE)
    messages = [message for cell in cells for message in cell.split('", "')]
    assert messages
    assert [message for message in messages if message not in texts] == []


def test_the_readmes_ten_lines_are_a_whole_assignment(tmp_path):
    (rubric,) = blocks("README.md", "toml")
    assert len(rubric.splitlines()) == 10
    solution = '"""Figures."""\n' + dedent(STATS)
    files = {"solution/stats.py": solution, "tests/test_stats.py": STATS_TESTS}
    write_tree(tmp_path, {"rubric.toml": rubric, **files})
    assert run_grader("template", cwd=tmp_path).returncode == 0
    assert grader.grade(tmp_path / "solution", rubric=tmp_path).score == 10
    assert grader.grade(tmp_path / "template", rubric=tmp_path).score == 0


def test_the_example_support_module_measures_the_submission(tmp_path):
    [module] = [code for code in blocks("docs/writing-tests.md", "python") if "def peak_" in code]
    tests = """
        from memory import peak_bytes
        from stats import total

        def test_lean():
            assert peak_bytes(total, range(10**5)) < 10_000
    """
    write_tree(tmp_path, {"tests/memory.py": module})
    with grading(
        write_course(tmp_path, tests=tests, keys='support = ["tests/memory.py"]')
    ) as grade:
        assert grade(STATS).score == 10
        assert grade(STATS.replace("sum(numbers)", "sum(list(numbers))")).score == 0


def test_the_readmes_first_command_writes_its_reports(tmp_path):
    _, _, *arguments, _ = shlex.split(blocks("README.md", "sh")[0].splitlines()[0])
    assert run_grader(*arguments, tmp_path, cwd=ROOT).returncode == 0
    written = {path.name for path in tmp_path.iterdir()}
    assert written == {"report.html", "feedback.html", "results.json"}


def test_the_example_suite_shares_its_points_as_described(tmp_path):
    suite = blocks("docs/writing-tests.md", "python")[0]
    with grading(write_course(tmp_path, tests=suite)) as grade:
        tests = grade(STATS).suites[0].tests
    assert [test.score for test in tests] == [3.75, 3.75, 2.5]


def test_the_api_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(blocks("docs/architecture.md", "python")[0], names)
    assert "extra-field" in capsys.readouterr().out
    assert names["results"].score == 100


def replace_in(file, old, new):
    text = file.read_text("utf-8")
    assert text.count(old) == 1
    file.write_text(text.replace(old, new), "utf-8")


def test_the_guide_adds_a_rule_an_output_and_a_suite_kind_in_two_files_each(tmp_path):
    key, rule, output, row, reader = blocks("docs/extending.md", "python")
    package = shutil.copytree(ROOT / "grader", tmp_path / "copy/grader")
    rules, style = package / "rubric/rules.py", package / "inspection/style.py"
    replace_in(rules, '"long-line",', '"long-line", "long-function",')
    replace_in(rules, "    line_length:", f"    {key}    line_length:")
    replace_in(style, "STYLE_RULES: ", f"{rule}STYLE_RULES: ")
    replace_in(style, ": long_line,", ': long_line, "long-function": long_function,')
    write_tree(package, {"reports/formats/tap.py": output, "suites/points_attribute.py": reader})
    replace_in(package / "reports/formats/table.py", "FORMATS = (", f"FORMATS = ({row},")
    with (package / "suites/collected.py").open("a") as file:
        file.write("from .points_attribute import read_points\nREADERS += (read_points,)\n")
    tests = dedent(STATS_TESTS) + "test_total.points = 4\n"
    write_course(tmp_path, tests=tests, keys="style = { function_length = 2 }")
    long_and_wrong = STATS.replace(
        "return max(numbers)", "first = numbers[0]\n        return first"
    )
    write_tree(tmp_path / "work", {"stats.py": long_and_wrong})

    environment = {"PYTHONPATH": str(package.parent)}
    done = run_grader("grade", "work", "--tap", "it.tap", cwd=tmp_path, env=environment)

    assert "Split `largest`: it is longer than 2 lines." in done.stdout, done.stderr
    assert "not ok - Visible (8 / 10)" in (tmp_path / "it.tap").read_text()
