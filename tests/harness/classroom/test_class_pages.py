"""The pages of a class that was really graded, as staff use them. All names are invented."""

import contextlib
import csv
import time
import zipfile

import pytest
from courses import STATS, write_course, write_tree
from two_browsers import ChromiumTab, firefox

import grader
from grader.reports.formats.html import feedback_page
from grader.results import Results
from grader.text import percentage

TESTS = """
    from pathlib import Path

    import pytest
    from stats import largest, load, total

    @pytest.mark.parametrize("numbers", [[1, 2], [3, 4], [5, 9], [7]])
    def test_largest(numbers):
        assert largest(numbers) == numbers[-1]

    @pytest.mark.parametrize("path", [str(Path(__file__).with_name("data.txt"))])
    def test_load(path):
        assert load(path) == "3"
"""
BONUS = """
    from stats import total

    def test_total():
        assert total([1, 2]) == 3
"""
TABLES = """
    [[assignments.stats.suites]]
    name = "Bonus"
    tests = ["tests/test_bonus.py"]
    points = 3
    extra_credit = true

    [assignments.stats.late]
    deadline = 2026-03-04T23:59:00Z
    penalty = "10%"
"""
RIGHT = STATS + "\n    def load(path):\n        return open(path).read()\n"
NO_BONUS = RIGHT.replace("sum(numbers)", "0")
WRONG = NO_BONUS.replace("max(", "min(").replace(
    "return open(path).read()", "print(path, __file__); from pytest import nothing"
)
ROSTER = """
    Student,ID,Section,Submitted
    "Lee, Ann",11,L1,2026-03-04T10:00:00Z
    "Lee, Ann",12,L10,2026-03-05T10:00:00Z
    "Okonkwo-Featherstonehaugh, Bo",13,L1,
    "Park, Cy",14,L10,2026-03-04T10:00:00Z
    "Quist, Di",15,L1,
    "Ruiz, Ed",16,L1,
    "Sato, Flo",17,L1,2026-03-04T10:00:00Z
    "Toth, Gus",18,L1,2026-03-04T10:00:00Z
"""
DOWNLOAD = {
    "leeann_11_901_stats.py": NO_BONUS,
    "leeann_LATE_12_902_stats.py": RIGHT,
    "okonkwofeatherstonehaughbo_LATE_13_903_stats.py": WRONG,
    "parkcy_14_904_stats.py": WRONG,
    "ruized_LATE_16_906_work.zip": b"PK\3\4 torn",
    "satoflo_17_907_stats.py": NO_BONUS,
    "tothgus_18_908_stats.py": NO_BONUS,
}
SHOWN = "#class tbody tr:not([hidden]) td:first-child"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("term")
    write_tree(folder, {"course/tests/test_bonus.py": BONUS, "course/tests/data.txt": "3"})
    rubric = write_course(folder / "course", {"stats.py": RIGHT}, TESTS, tables=TABLES)
    write_tree(folder, {"roster.csv": ROSTER})
    download = write_tree(folder / "download", DOWNLOAD)
    roster = folder / "roster.csv"
    grader.batch(download, folder / "out", rubric=rubric, roster=roster, jobs=1, experiments=False)
    return folder / "out"


@pytest.fixture
def page(browser, out):
    page = browser.new_page()
    errors = []
    page.on("pageerror", errors.append)
    page.goto((out / "index.html").as_uri())
    yield page
    page.close()
    assert not errors


def cells(page, student):
    return page.locator(f"#class tr:has(td:first-child :text-is('{student}')) td").all_inner_texts()


def broken_across_lines(page, selector):
    """The words in these elements that the browser has split."""
    return page.eval_on_selector_all(
        selector,
        """elements => elements.flatMap(element => {
          const broken = [];
          const words = /[^\\s-]+/g;
          const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
          while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(words)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
          }
          return broken;
        })""",
    )


def test_the_dashboard_and_the_report_count_the_same_tests(page):
    assert cells(page, "14")[4] == "5"
    assert "2 students fail the same 5 tests" in page.inner_text("#same-failures")
    assert "67% (4 of 6)" in page.inner_text("#tests")
    assert "all of its 4 tests" in page.inner_text("#tests")
    page.click("#class a:text-is('14')")
    assert page.locator("#tests .tag.bad").count() == 5


@pytest.mark.parametrize(
    ("share", "shown"),
    [(0, "0%"), (0.001, "1%"), (1 / 8, "13%"), (0.285, "29%"), (0.999, "99%"), (1, "100%")],
)
def test_a_percentage_is_rounded_but_never_to_none_or_all(share, shown):
    assert percentage(share) == shown


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, tmp_path):
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("page"))
    else:
        with firefox(tmp_path) as tab:
            yield tab


def test_back_and_reload_keep_the_filter_and_the_order(tab, out):
    def assert_as_chosen():
        tab.wait_for("document.readyState === 'complete' && document.getElementById('class')")
        assert (tab.value("#show"), tab.texts(SHOWN)) == ("late", ["13", "12", "16"])

    tab.navigate((out / "index.html").as_uri())
    tab.evaluate("show.value = 'late', show.dispatchEvent(new Event('input'))")
    tab.evaluate("document.querySelector('[data-key=score]').click()")
    assert_as_chosen()
    tab.navigate((out / "students/12/report.html").as_uri())
    tab.evaluate("setTimeout(() => history.back())")
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with contextlib.suppress(Exception):  # the page may be between two documents
            if "index.html" in tab.evaluate("location.href"):
                break
    assert_as_chosen()
    tab.navigate(tab.evaluate("location.href"))
    assert_as_chosen()


def test_a_chosen_test_survives_a_reload_and_a_strange_url_shows_everybody(page, out):
    page.click("#tests a:has-text('Largest')")
    page.reload()
    assert page.locator(SHOWN).all_inner_texts() == ["13", "14"]
    assert "Failing" in page.inner_text("#show option:checked")
    page.goto((out / "index.html").as_uri() + "?show=t99&section=X&sort=-nothing")
    assert page.inner_text("#count") == "8 of 8 students"


def test_sections_statuses_and_late_marks_are_told_apart(page):
    page.select_option("#section", "L1")
    page.fill("#filter", "graded")
    assert page.locator(SHOWN).all_inner_texts() == ["11", "13", "17", "18"]
    page.fill("#filter", "")
    page.select_option("#section", "")
    page.click("[data-key=late]")
    assert page.locator(SHOWN).all_inner_texts() == ["12", "13", "16", "11", "14", "17", "18", "15"]


def test_reports_tell_namesakes_apart_and_lead_through_the_class(page):
    page.click("#class a:text-is('11')")
    seen = {}
    while True:
        seen[page.url.split("/")[-2]] = page.inner_text(".masthead")
        if not page.locator("[rel=next]").count():
            break
        page.click("[rel=next]")
    assert list(seen) == ["11", "12", "13", "14", "16", "17", "18"]
    assert "Ann (11)" in seen["11"] and "Ann (12)" in seen["12"]
    assert [student for student, text in seen.items() if "late" in text] == ["12", "13", "16"]
    page.click("text=Dashboard")
    page.click("#class a[href='students/13/feedback.html']")
    assert "The LMS marked this work as late." in page.inner_text("#notes")
    assert "Park" not in page.content() and "index.html" not in page.content()


def test_a_printout_states_its_filter_and_breaks_no_word(page):
    page.set_viewport_size({"width": 640, "height": 900})
    page.select_option("#show", "late")
    page.select_option("#section", "L1")
    page.emulate_media(media="print")
    assert page.locator("#class caption").is_visible()
    assert page.inner_text("#class caption") == "Filtered to 2 of 8 students: Late; section L1"
    assert broken_across_lines(page, "#class") == []
    table = page.locator("#class").bounding_box()
    assert table["x"] + table["width"] <= 640


def test_a_phone_reaches_the_feedback_and_keeps_a_place_whole(page):
    page.set_viewport_size({"width": 340, "height": 700})
    link = page.locator("#class a[href='students/14/feedback.html']")
    box = link.bounding_box()
    assert box["x"] + box["width"] <= 340
    assert broken_across_lines(page, "#class") == []
    link.click()
    assert page.locator(".place").count() > 0
    assert broken_across_lines(page, ".place") == []


def test_feedback_names_no_folder_of_the_machine(out):
    for file in out.glob("students/*/feedback.html"):
        text = file.read_text("utf-8")
        for folder in (str(out.parent), "workdirs-", "site-packages"):
            assert folder not in text
    assert "tests/data.txt stats.py" in (out / "students/14/feedback.html").read_text("utf-8")
    for path in ("/home/Jo Smith/cs1/work.zip", r"C:\Users\Jo Smith\work.zip"):
        results = Results(assignment="a", status="ungraded", reason=f"Cannot read {path}: 1/2.")
        assert "Cannot read work.zip: 1/2." in feedback_page(results)


def test_extra_credit_adds_to_every_score_and_to_no_maximum_or_penalty(page, out):
    assert cells(page, "12")[3:7] == ["12", "0", "", "-1"]
    assert "above 10: Bonus (up to 3 points)." in page.inner_text("main")
    assert page.locator("#suspects").count() == 0  # five of six left the bonus undone
    with (out / "gradebook.csv").open(encoding="utf-8", newline="") as file:
        row = next(row for row in csv.DictReader(file) if row["student"] == "12")
    columns = ("score", "max_score", "Visible", "Bonus", "late_penalty")
    assert [row[column] for column in columns] == ["12", "10", "10", "3", "1"]

    exported = grader.export(out, "canvas")
    rows = list(csv.reader(exported.path.read_text("utf-8").splitlines()))
    assert rows[1][-1] == "10"
    assert [row[-1] for row in rows if row[1] in ("11", "12")] == ["10", "12"]
    assert any("Above the maximum" in note and note.endswith("12.") for note in exported.notes)
    with zipfile.ZipFile(grader.export_feedback(out).path) as archive:
        feedback = archive.read("leeann_LATE_12_902_feedback.html").decode()
    assert "+3 / 3" in feedback and "12 / 10" in feedback
