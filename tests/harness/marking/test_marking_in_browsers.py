"""The marking page, used with keys and clicks in Chromium and in Firefox."""

import csv
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from courses import STATS, write_tree
from marking_classes import REPEATS, text_of
from two_browsers import ChromiumTab, firefox

import grader
from grader.marking.open_class import key_of


@pytest.fixture
def chromium(browser):
    page = browser.new_page()
    errors = []
    page.on("pageerror", errors.append)
    page.on("dialog", errors.append)
    yield ChromiumTab(page)
    page.close()
    assert errors == []


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    if request.param == "chromium":
        yield request.getfixturevalue("chromium")
    else:
        with firefox(tmp_path_factory.mktemp("profile")) as opened:
            yield opened


def url_of(server_url, student):
    return server_url.replace("/?", f"/student/{key_of(student)}?")


def test_two_markers_a_merge_a_new_price_and_a_regrade_agree_on_every_page(
    tab, course, serve, tmp_path
):
    copy = shutil.copytree(course.out, tmp_path / "copy of bo")
    ann, _ = serve(course.out, "ann")
    bo, _ = serve(copy, "bo")

    tab.open(ann.url)
    tab.press("n")
    assert (tab.text("h1"), tab.text("#score")) == ("Ada Okoro", "20 / 20 so far")
    tab.press("1", "2", "n")  # Two items and on, in three keys.
    assert (tab.text("h1"), tab.text("#progress")) == ("Ben Ito", "1 of 4 marked")
    tab.click('pre[data-line="5"]')
    tab.press("Shift+j", "c", *"Not <i>0</i>", "Tab", *"-1", "Enter")
    tab.press("1")
    assert tab.text("#score") == "12 / 24"
    assert tab.text('pre[data-line="6"] + .comment').startswith("-1 in Design: Not <i>0</i>")

    tab.open(url_of(bo.url, "ben"))
    tab.press("2", "n", "a", *"No docstring", "Tab", *"-2", "Enter")
    tab.press("n", "0")
    assert (tab.text("h1"), tab.text("#score")) == ("<b>Dev</b> Rao", "22 / 24")

    shutil.copy(copy / "marks/bo.jsonl", course.out / "marks")
    tab.open(url_of(ann.url, "ben"))
    assert (tab.text(".state"), tab.text("#progress")) == ("to settle", "3 of 4 marked")
    assert "Marks conflict: Design" in grader.export(course.out, "canvas").left_out["ben"]
    tab.click(".conflict button")
    assert (tab.text(".state"), tab.text("#score")) == ("marked", "12 / 24")

    tab.click(".item-line a")
    assert tab.texts("#holders a") == ["Ada Okoro", "Ben Ito"]
    tab.evaluate("document.activeElement.select()")
    tab.press(*"-1.5", "Enter")
    assert (tab.text("h1"), tab.text("#score")) == ("Ben Ito", "11.5 / 24")

    write_tree(course.work, {"cleo/stats.py": STATS})
    assert course.batch().ran == 1
    tab.press("n")
    assert (tab.text("h1"), tab.text(".state")) == ("Cleo Park", "look again")
    tab.press("y", "n")
    assert "Nobody here is left to mark" in tab.text("main")

    expected = {"ada": "22", "ben": "11.5", "cleo": "22", "dev": "22"}
    for student, score in expected.items():
        tab.open(url_of(ann.url, student))
        assert tab.text("#score") == f"{score} / 24"
    tab.navigate(tab.evaluate("document.querySelector('nav a[target]').href"))
    cells = zip(
        tab.texts("#class td:first-child"), tab.texts("#class td:nth-child(4)"), strict=True
    )
    assert dict(cells) == expected | {"eve": "", "finn": ""}
    assert tab.texts(".average dd") == ["19.38", "22"]
    tab.navigate(tab.evaluate("document.querySelector('a[href*=\"ben/feedback\"]').href"))
    assert tab.text(".score").endswith("11.5 / 24")
    assert "Not <i>0</i>" in tab.text("#f0-6 + .notice")

    assert course.scores() == expected | {"eve": "ungraded", "finn": "missing"}
    with grader.export(course.out, "canvas").path.open(newline="") as file:
        exported = {row["SIS Login ID"]: row["stats"] for row in csv.DictReader(file)}
    assert exported == expected | {"": "24"}
    with zipfile.ZipFile(grader.export_feedback(course.out).path) as pages:
        for student, score in expected.items():
            assert f"Score {score} / 24" in text_of(pages.read(f"{student}/feedback.html").decode())
            assert grader.load_results(
                course.out / "students" / student / "results.json"
            ).score == float(score)


def start_command(folder):
    """The real command, and the address that it prints."""
    arguments = ["-m", "grader", "mark", folder, "--marker", "ann", "--no-browser"]
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True)
    return process, re.search(r"http://\S+", process.stdout.readline())[0]


def test_a_killed_server_reload_and_back_lose_nothing(chromium, course):
    tab = chromium
    process, url = start_command(course.out)
    with process:
        try:
            tab.open(url)
            tab.press("n", "1")
            assert tab.text("#status") == "Saved"
            tab.press("c", *"Half a thought", "Escape", "n")
            assert not tab.shows("#comment")
            tab.evaluate("history.back()")
            tab.wait_for("document.querySelector('h1').innerText === 'Ada Okoro'")
            tab.reload()
            assert tab.shows("#comment") and tab.value("#comment-text") == "Half a thought"
        finally:
            process.kill()
    tab.press("c", "Enter", "n")
    assert "does not answer" in tab.text("#unsaved")
    assert (tab.text("#status"), tab.value("#comment-text")) == ("Not saved", "Half a thought")

    process, url = start_command(course.out)
    with process:
        try:
            tab.open(url_of(url, "ada"))
            assert tab.text("#score") == "23 / 24"
            tab.click("#retry")
            assert not tab.shows("#unsaved") and not tab.shows("#comment")
            assert len(tab.texts(".comment")) == 1
        finally:
            process.terminate()
            process.communicate()
    assert process.returncode == 0
    assert "Half a thought" in course.feedback("ada")


def test_groups_earlier_comments_reasons_undo_and_supplied_files_by_hand(chromium, course, serve):
    tab = chromium
    server, client = serve(course.out)
    tab.open(url_of(server.url, "ben"))
    tab.press("g")
    tab.click("#method a")
    assert tab.texts(".member a") == ["Ben Ito", "Cleo Park"]
    tab.press("c", *"Start from the first", "Enter")
    tab.click(f"#member-{key_of('cleo')}")
    tab.press("1")
    assert tab.texts(".member .state") == ["marked", "unmarked"]
    assert tab.texts(".member .notice") == ["Start from the first"] * 2

    tab.open(url_of(server.url, "dev"))
    tab.press("j", "c", *"first")
    tab.wait_for("document.querySelector('[role=option]')")
    tab.press("ArrowDown", "Enter", "Enter")
    assert tab.text('pre[data-line="1"] + .comment').startswith("Start from the first")
    tab.click(".finding button")
    tab.press(" ", "Enter")
    assert tab.text("#refusal").startswith("Give a reason") and tab.shows("#reason")
    tab.click("#reason-text")
    tab.press(*"Asked for", "Enter", "p", "3", "Enter")
    assert "Waived (0): Asked for" in tab.text(".finding")
    assert tab.text("#score") == "21 / 24"

    client.edit("apply", "dev", item=REPEATS, on=True)  # As from a second tab.
    tab.press("2")
    assert tab.text("#score") == "19.5 / 24"
    tab.press("ArrowRight", "u", "u")
    assert (tab.text("h1"), tab.text("#score")) == ("<b>Dev</b> Rao", "21 / 24")
    tab.press("h")
    assert "Rao" not in tab.page.content() and tab.text("h1").startswith("Student ")

    tab.open(url_of(server.url, "finn"))
    tab.page.set_input_files("[name=uploads]", course.work / "ada/stats.py")
    tab.click("#supply-files [name=reason]")
    tab.press(*"Mailed", "Enter")
    tab.click("#regrade button")
    assert tab.text("#score") == "20 / 20 so far"
    assert "Staff supplied these files: Mailed" in course.feedback("finn")
