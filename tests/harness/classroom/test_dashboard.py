"""The dashboard of a synthetic class of 2,000, in Chromium."""

import csv
import io

import msgspec
import pytest

from grader.classroom.class_results import ClassResults, StudentRow, TestHeading, class_results_path
from grader.classroom.dashboard import refresh_dashboard
from grader.classroom.gradebook import gradebook
from grader.classroom.people import Person
from grader.files.storage import write_file

MARKUP = '"><img src=x onerror=document.title=1></script>'


def student(number):
    who = Person(name={7: MARKUP, 8: "Zoë Roux"}.get(number, f"Student {number}"))
    if number % 500 == 499:
        return StudentRow(
            student=f"s{number}", person=who, status="missing", attention=("Nothing.",)
        )
    return StudentRow(
        student=f"s{number}",
        person=who,
        status="graded",
        score=number % 101,
        suites=(number % 101,),
        failed=(0,) * (number % 10 > 0) + (1,) * (number < 3) + (2 + number % 38,),
        rules=("extra-field",) * (number < 5),
        folder=f"s{number}#",
        entry=f"s{number}",
    )


CLASS = ClassResults(
    assignment="stats",
    title="Statistics",
    layout="plain",
    max_score=100,
    suites=("Basics",),
    tests=tuple(TestHeading("Basics", f"test_a.py::test_{n}", f"Test {n}.") for n in range(40)),
    students=tuple(map(student, range(2000))),
    unplaced=(MARKUP,),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    write_file(class_results_path(folder), msgspec.json.encode(CLASS))
    assert refresh_dashboard(folder)
    return folder


@pytest.fixture(scope="module")
def page(browser, folder):
    page = browser.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda sent: sent.url.endswith("index.html") or faults.append(sent.url))
    page.goto((folder / "index.html").as_uri())
    yield page
    page.close()
    assert not faults


def column(page, number):
    return page.evaluate(
        "n => [...document.querySelectorAll('#class tbody tr:not([hidden])')]"
        ".map(row => row.cells[n].textContent)",
        number,
    )


def test_scores_sort_as_numbers_by_keyboard_with_the_unscored_last(page):
    scores = sorted(each.score for each in CLASS.students if each.score is not None)
    for expected in (scores, scores[::-1]):
        page.locator("#class th:nth-child(4) button").press("Enter")
        assert column(page, 3) == [*map(str, expected), "", "", "", ""]


def test_the_table_is_filtered_by_name_status_test_and_finding(page):
    page.fill("#filter", "ZOE")
    assert column(page, 0) == ["s8"]
    page.fill("#filter", "")
    page.select_option("#show", "missing")
    assert page.inner_text("#count") == "4 of 2000 students"
    page.locator("#tests [data-mark=t1]").dispatch_event("click")
    assert sorted(column(page, 0)) == ["s0", "s1", "s2"]
    page.click("#findings a")
    assert len(column(page, 0)) == 5
    page.select_option("#show", "")


def test_the_class_is_summed_up(page):
    bars = page.locator(".histogram b").all_inner_texts()
    assert sum(map(int, bars)) == 1996
    assert page.locator("#suspects a").all_inner_texts() == ["Test 0."]
    assert "4 students" in page.inner_text("#attention h2")
    assert "fail the same 2 tests" in page.locator("#same-failures summary").first.inner_text()


def test_names_stay_text_and_links_are_quoted(page):
    assert MARKUP in column(page, 1)
    assert page.locator("img").count() == 0
    assert page.locator("#class a[href='students/s7%23/report.html']").count() == 1


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    score = page.locator("#class tbody tr").first.locator("td").nth(3).bounding_box()
    assert score["x"] + score["width"] <= 360


def test_similarity_is_linked_once_it_is_there(tmp_path):
    assert not refresh_dashboard(tmp_path)
    small = msgspec.structs.replace(CLASS, students=CLASS.students[:3])
    write_file(class_results_path(tmp_path), msgspec.json.encode(small))
    refresh_dashboard(tmp_path)
    before = (tmp_path / "index.html").read_text("utf-8")
    (tmp_path / "similarity.html").touch()
    refresh_dashboard(tmp_path)
    assert "grader similarity" in before
    assert 'href="similarity.html"' not in before
    assert 'href="similarity.html"' in (tmp_path / "index.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "x;=1+1"])
def test_no_cell_of_the_gradebook_is_a_formula(name):
    row = StudentRow(student=name, person=Person(name=name), status="missing", attention=(name,))
    text = gradebook(msgspec.structs.replace(CLASS, suites=(name,), students=(row,)))
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]
