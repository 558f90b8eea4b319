import os
import re
import subprocess
import sys

import pytest
from reports.handmade import (
    TYPICAL,
    UNGRADED,
    everywhere,
    failing,
    finding,
    graded,
    passing,
    saying,
    suite,
)

from grader.errors import GraderError
from grader.reports import rendering
from grader.reports.formats.html import feedback_page, report_page, write_reports
from grader.results import load_results

both = pytest.mark.parametrize("render", [report_page, feedback_page])
MARKUP = "</pre></title><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>\"&lt;"
LOWEST_CONTRAST = """() => {
  const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(part => part / 255)
    .map(part => part <= .04045 ? part / 12.92 : ((part + .055) / 1.055) ** 2.4)
    .reduce((sum, part, index) => sum + part * [.2126, .7152, .0722][index], .05);
  const behind = element => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour == "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body *")].filter(each => each.textContent)
    .map(each => luminance(getComputedStyle(each).color) / luminance(behind(each)))
    .map(ratio => Math.max(ratio, 1 / ratio)));
}"""


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def visit(tab, tmp_path):
    def open_page(text, *, width=1000, scheme="light", media="screen"):
        (tmp_path / "page.html").write_text(text, encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=scheme, media=media)
        tab.goto((tmp_path / "page.html").as_uri())
        return tab

    return open_page


def test_three_files_are_written_and_the_results_read_back(tmp_path):
    write_reports(TYPICAL, tmp_path / "new" / "folder")
    folder = tmp_path / "new" / "folder"
    assert sorted(os.listdir(folder)) == ["feedback.html", "report.html", "results.json"]
    assert load_results(folder / "results.json") == TYPICAL


def test_a_folder_that_cannot_be_written_is_a_fault_of_the_grader(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(GraderError, match="Cannot write"):
        write_reports(TYPICAL, tmp_path / "file" / "out")


def test_a_damaged_or_unusable_template_cache_changes_no_page(tmp_path):
    def page(cache):
        code = (
            "from grader.reports.formats.html import feedback_page;"
            "from grader.results import Results;"
            "print(feedback_page(Results(assignment='shop', status='ungraded')))"
        )
        environment = {**os.environ, "GRADER_CACHE": str(cache)}
        return subprocess.check_output([sys.executable, "-c", code], env=environment)

    first = page(tmp_path)
    entries = list((tmp_path / "templates").iterdir())
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-200])
    assert first == page(tmp_path) == page(entries[0])


@both
def test_a_page_shows_how_the_score_adds_up(visit, render):
    page = visit(render(TYPICAL))
    assert "15.5 / 30" in page.inner_text("header")
    assert page.locator(".ledger .number").all_inner_texts() == (
        ["5 / 10", "10 / 10", "5 / 10", "-3", "-1.5", "15.5 / 30"]
    )


@both
def test_a_page_explains_each_failure(visit, render):
    page = visit(render(TYPICAL))
    text = page.inner_text("main")
    for part in ("Bag().add(6)", "[1, 2, 3, 4, 5, 7, 6, 8, 9]", "adding 6", "Add at the end."):
        assert part in text
    assert "bag.py:3 in add\n    self._size += 1" in text
    assert "1 test of `shelf.py` failed at first" in text
    assert page.locator("del").first.inner_text() == "6, 7"


@both
def test_a_finding_links_to_its_line_and_stands_under_it(visit, render):
    page = visit(render(TYPICAL))
    page.locator("#findings a").first.click()
    assert page.inner_text(":target") == "        self._size += 1  # count"
    assert "extra field `_size`" in page.inner_text(":target + .notice")
    broken = "links => links.filter(link => !document.getElementById(link.hash.slice(1))).length"
    assert page.eval_on_selector_all("a", broken) == 0


@both
def test_hostile_text_is_shown_and_does_nothing(visit, render):
    page = visit(render(everywhere(MARKUP)))
    assert page.locator("script, img").count() == 0
    assert page.inner_text("h1") == page.inner_text(".source pre") == MARKUP


def test_the_policy_stops_a_script_that_got_into_a_page(visit):
    page = visit(feedback_page(TYPICAL).replace("</main>", "<script>window.ran = 1</script>"))
    assert page.evaluate("window.ran") is None


def test_the_script_of_a_page_that_extends_the_base_runs(visit):
    source = '{% extends "base.html" %}{% block script %}window.ran = 1 < 2;{% endblock %}'
    page = visit(rendering.environment().from_string(source).render())
    assert page.evaluate("window.ran") is True


@both
def test_a_page_refers_to_nothing_outside_itself(render):
    assert not re.search(r'src=|url\(|@import|href="[^#]', render(TYPICAL))


@both
def test_a_page_fits_a_phone_even_with_long_words(visit, render):
    page = visit(render(everywhere("word" * 100)), width=320)
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_light_and_dark_differ_and_both_have_enough_contrast(visit):
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = visit(report_page(TYPICAL), scheme=scheme)
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_paper_is_white_and_shows_what_is_folded(visit):
    page = visit(report_page(TYPICAL), scheme="dark", media="print")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert page.eval_on_selector("#tests table", "table => table.checkVisibility()")


def test_the_keyboard_reaches_and_opens_what_is_folded(visit):
    page = visit(feedback_page(TYPICAL))
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == "How they failed at first":
            break
    page.keyboard.press("Enter")
    assert "AttributeError" in page.inner_text("#second-try details[open]")


@both
def test_ungraded_work_has_a_reason_and_no_score(render):
    text = render(UNGRADED)
    assert "Ungraded" in text and "The disk is full." in text and "adds up" not in text


def test_feedback_opens_with_the_costliest_kind_of_fix():
    def first_section(results):
        return re.search(r'<section id="(\w+)"', feedback_page(results))[1]

    assert first_section(TYPICAL) == "failures"
    assert first_section(graded(suite("Bag", saying("a")), points=1, findings=(finding(),))) == (
        "findings"
    )


def test_feedback_praises_only_work_that_lost_nothing():
    assert "Well done" in feedback_page(graded(suite("Bag", passing("a"))))
    assert "Well done" not in feedback_page(graded(suite("Bag", saying("a"), visibility="hidden")))


@both
def test_huge_results_make_a_page_of_bounded_size(render):
    tests = [saying("x" * 20_000, line=number % 400) for number in range(1200)]
    sources = {f"part{number}.py": "x = 1\n" * 20_000 for number in range(100)}
    text = render(graded(suite("Bag", *tests), sources=sources, findings=(finding(),) * 2000))
    assert len(text) < 4_000_000
    assert "Not shown: 1700 more findings." in text and "Not shown: 40 more files." in text


def test_long_values_are_folded_above_the_diff_that_tells_them_apart(visit):
    values = {"expected": repr([0] * 99 + [1]), "actual": repr([0] * 99 + [2])}
    page = visit(report_page(graded(suite("All", failing("test_row", **values)))))
    assert page.locator("ins").inner_text() == "2"
    assert not page.locator("pre.bad").is_visible()
    page.locator("details.value summary").last.click()
    assert page.locator("pre.bad").inner_text() == values["actual"]
