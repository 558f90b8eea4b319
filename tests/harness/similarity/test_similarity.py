"""`grader similarity` on synthetic classes."""

import csv
import math
import random
import re
import runpy
import zipfile

import pytest
from courses import ROOT, run_grader, write_course, write_tree

import grader
from grader.code_similarity import ranking, scores
from grader.code_similarity.ngrams import ngram_hashes, tokenize_program

_SYNTHETIC = runpy.run_path(str(ROOT / "benchmarks" / "synthetic_classes.py"))
MARKUP = "<img src=x onerror=document.title=1>"
WIDE = {"width": 1300, "height": 700}
LECTURE = """
def read_table(path, separator=","):
    with open(path, encoding="utf-8") as file:
        rows = [line.rstrip().split(separator) for line in file if not line.startswith("#")]
    widths = {len(row) for row in rows}
    if len(widths) != 1:
        raise ValueError("The table is ragged: " + repr(sorted(widths)))
    return {name: [float(row[n]) for row in rows[1:]] for n, name in enumerate(rows[0])}
"""


@pytest.fixture(autouse=True)
def _away_from_any_rubric(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def work(author, copier="", level=0, java=False):
    return _SYNTHETIC["solution"](_SYNTHETIC["Author"](author, java, copier, level), [0, 3, 4, 5])


def honest(size, java=False):
    return {f"s{n}": work(f"s{n}", java=java) for n in range(size)}


def write_class(folder, sources, file="stats.py"):
    return write_tree(folder / "class", {f"{who}/{file}": text for who, text in sources.items()})


def scored(found):
    return {(pair.a, pair.b): pair.score for pair in found.pairs}


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("java", [False, True])
@pytest.mark.parametrize("size", [3, 4, 10])
@pytest.mark.parametrize("level", [2, 4, 6])
def test_a_disguised_copy_ranks_first(tmp_path, java, size, level):
    sources = honest(size - 1, java) | {"copy": work("s1", "copy", level, java)}
    found = grader.similarity(write_class(tmp_path, sources, "A.java" if java else "a.py"))
    assert (found.pairs[0].a, found.pairs[0].b, found.pairs[0].percentile) == ("copy", "s1", 100)
    assert len(found.pairs) == size * (size - 1) // 2
    assert level > 2 or found.pairs[0].score == 1


@pytest.mark.parametrize(("copies", "others"), [(3, 1), (5, 5), (8, 3)])
def test_every_pair_of_a_ring_ranks_above_the_rest(tmp_path, copies, others):
    ring = {f"r{n}": work("source", f"r{n}", 2) for n in range(copies)}
    found = grader.similarity(write_class(tmp_path, honest(others) | ring))
    assert all({pair.a, pair.b} <= ring.keys() for pair in found.pairs[: math.comb(copies, 2)])
    assert any("one source" in note for note in found.notes) == (copies == 8)


def test_what_most_of_the_class_wrote_makes_no_pair(tmp_path):
    sources = {who: LECTURE + text for who, text in honest(8).items()} | {"t": work("t")}
    sources |= {"bare1": LECTURE, "bare2": LECTURE, "copy": work("t", "copy", 4)}
    found = grader.similarity(write_class(tmp_path, sources))
    assert (found.pairs[0].a, found.pairs[0].b) == ("copy", "t")
    assert scored(found)["bare1", "bare2"] < 0.3


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# To do.\n",
        "print('hello')\n",
        "def total(numbers):\n    return sum(numbers)\n",
        "".join(f"def f{n}(a, b):\n    raise NotImplementedError\n" for n in range(9)),
    ],
)
def test_nearly_empty_work_is_no_copy(tmp_path, text):
    found = grader.similarity(write_class(tmp_path, honest(5) | {"x": text, "y": text}))
    assert scored(found)["x", "y"] < 0.1


def test_an_untouched_template_with_gaps_is_no_copy_even_without_a_rubric(tmp_path):
    template = LECTURE + "def report(table):\n    lines = []\n    # Here.\n    return lines\n"
    filled = {
        who: template.replace("# Here.", text.replace("\n", "\n    "))
        for who, text in honest(6).items()
    }
    found = grader.similarity(write_class(tmp_path, filled | {"x": template, "y": template}))
    assert scored(found)["x", "y"] < 0.1


def test_starter_code_counts_for_nothing_however_few_kept_it(tmp_path):
    sources = honest(6)
    before = scored(grader.similarity(write_class(tmp_path, sources)))
    folder = write_class(tmp_path, sources | {who: sources[who] + LECTURE for who in ("s0", "s1")})
    starter = write_tree(tmp_path / "given", {"lecture.py": LECTURE})
    rubric = write_course(tmp_path / "course", {"stats.py": LECTURE})
    assert scored(grader.similarity(folder))["s0", "s1"] > before["s0", "s1"]
    assert scored(grader.similarity(folder, starter=starter)) == before
    assert scored(grader.similarity(folder, rubric=rubric)) == before


@pytest.mark.parametrize("has_rubric", [False, True])
def test_provided_and_kit_files_that_some_sent_back_count_for_nothing(tmp_path, has_rubric):
    folder = write_class(tmp_path, honest(8))
    before = scored(grader.similarity(folder))
    rubric = write_course(tmp_path / "course", template={"stats.py": "", "tables.py": LECTURE})
    tests = (rubric.parent / "tests" / "test_visible.py").read_text()
    for who in ("s0", "s1", "s2"):
        write_tree(folder / who, {"tables.py": LECTURE, "tests/test_visible.py": tests})
    assert scored(grader.similarity(folder, rubric=rubric if has_rubric else None)) == before


def test_a_ring_that_copied_whole_folders_is_not_taken_for_provided_files(tmp_path):
    folder = write_class(tmp_path, honest(5))
    for who in "xyz":
        write_tree(folder / who, {"mine.py": work("x"), "tables.py": LECTURE})
    assert [pair.score for pair in grader.similarity(folder).pairs[:3]] == [1, 1, 1]


def test_the_nearest_rubric_is_used_for_lone_files_that_fit_it(tmp_path):
    write_course(tmp_path, {"stats.py": LECTURE})
    files = {f"{who}.py": LECTURE + text for who, text in honest(3).items()}
    found = grader.similarity(write_tree(tmp_path / "class", files | {"t.py": work("t")}), "out")
    assert found.compared == ("s0", "s1", "s2", "t") and not found.notes
    assert "<h1>stats</h1>" in (tmp_path / "out" / "similarity.html").read_text("utf-8")


@pytest.mark.parametrize("is_broken", [False, True])
def test_a_rubric_above_that_does_not_fit_is_passed_over(tmp_path, is_broken):
    write_course(tmp_path, tables="[oops" if is_broken else "")
    found = grader.similarity(write_class(tmp_path, honest(3, java=True), "A.java"))
    assert len(found.pairs) == 3 and "rubric was not used" in found.notes[0]


def test_a_bad_submission_is_listed_and_stops_nothing(tmp_path):
    folder = write_class(tmp_path, honest(3))
    files = {"torn.zip": b"PK\3\4 torn", "essay/a.txt": "Words.", "bytes/a.py": bytes(range(256))}
    write_tree(folder, files | {"wide/a.PY": work("s0").replace("\n", "\r\n").encode("utf-16")})
    found = grader.similarity(folder, "out")
    assert found.left_out.keys() == {"torn", "essay"}
    assert scored(found)["s0", "wide"] == 1


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        (1, {}, "a comparison needs two"),
        (3, {"starter": "nowhere"}, "does not exist"),
        (3, {"out": "class/s0/stats.py"}, "is a file"),
    ],
)
def test_a_wrong_call_says_why(tmp_path, size, options, message):
    with pytest.raises(grader.InputError, match=message):
        grader.similarity(write_class(tmp_path, honest(size)), **options)


def test_long_integers_give_the_sums_that_a_plain_loop_gives():
    programs = [list(tokenize_program({"a.py": text})) for text in honest(40).values()]
    postings = {
        ngram: [] for each in programs for ngram in ngram_hashes(part.tokens for part in each)
    }
    for place, each in enumerate(programs):
        for ngram in ngram_hashes(part.tokens for part in each):
            postings[ngram].append(place)
    weight = [random.Random(count).randrange(256) for count in range(41)]
    expected = [[0] * place for place in range(40)]
    for places in postings.values():
        for index, place in enumerate(places):
            for earlier in places[:index]:
                expected[place][earlier] += weight[len(places)]
    assert list(scores._shared_weights(postings, weight, 40)) == expected


def test_a_large_class_keeps_the_highest_pairs_and_everybodys_closest(tmp_path, monkeypatch):
    folder = write_class(tmp_path, honest(12))
    whole = grader.similarity(folder).pairs
    monkeypatch.setattr(ranking, "MAX_PAIRS", 4)
    closest = {who: pair for pair in reversed(whole) for who in (pair.a, pair.b)}
    kept = {*whole[:4], *closest.values()}
    assert grader.similarity(folder).pairs == tuple(pair for pair in whole if pair in kept)


def test_the_command_uses_the_gradebooks_ids_and_links_the_dashboard(tmp_path):
    write_course(tmp_path)
    sources = {"voss_11": work("a"), "eze_12": work("b"), "roux_13": work("a", "c", 4)}
    with zipfile.ZipFile(tmp_path / "canvas.zip", "w") as archive:
        for who, text in sources.items():
            archive.writestr(f"{who}_900_stats.py", text)
    write_tree(tmp_path, {"roster.csv": "Name,Canvas ID\n=1+1,11\nKalu Eze,12\nZoë Roux,13\n"})
    run_grader("batch", "canvas.zip", "--out", "out", "--roster", "roster.csv", "--jobs", 1)
    grades = (tmp_path / "out" / "gradebook.csv").read_bytes()
    done = run_grader("similarity", "canvas.zip", "--out", "out")
    assert done.returncode == 0 and "11 (=1+1) and 13 (Zoë Roux)" in done.stdout, done.stderr
    table = rows(tmp_path / "out" / "similarity.csv")
    students = {row["student"] for row in rows(tmp_path / "out" / "gradebook.csv")}
    assert {row[side] for row in table for side in "ab"} == students
    assert (table[0]["a_name"], table[0]["b_name"]) == ("'=1+1", "Zoë Roux")
    assert 'href="similarity.html"' in (tmp_path / "out" / "index.html").read_text("utf-8")
    assert (tmp_path / "out" / "gradebook.csv").read_bytes() == grades


def test_a_ring_does_not_crowd_other_pairs_off_the_page(tmp_path):
    ring = {f"r{n}": work("source") for n in range(4)}
    folder = write_class(tmp_path, honest(6) | ring | {"copy": work("s0", "copy", 5)})
    grader.similarity(folder, "out", top=2)
    page = (tmp_path / "out" / "similarity.html").read_text("utf-8")
    assert re.findall(r'id="pair-(\d+)"', page) == ["1", "2", "7"]


@pytest.fixture(scope="module")
def page_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    copy = f"# {MARKUP}\n" + "\n" * 80 + work("s0", "copy", 4)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        grader.similarity(write_class(folder, honest(6) | {"copy": copy}), "out")
    return folder / "out" / "similarity.html"


@pytest.fixture(scope="module")
def page(page_file, browser):
    page = browser.new_page(viewport=WIDE)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.goto(page_file.as_uri())
    yield page
    page.close()
    assert not faults


def test_the_page_shows_a_pair_side_by_side_with_its_matches(page):
    pair = page.locator("#pair-1")
    left, right = pair.locator(".pane").all()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert "Higher than 100% of the other pairs" in pair.inner_text()
    assert left.locator("mark").count() > 20 and right.locator("mark").count() > 20


def test_markup_in_a_students_code_stays_text(page):
    assert MARKUP in page.locator("#pair-1 .pane").first.inner_text()
    assert not page.locator("img").count()


def test_a_click_on_a_match_scrolls_the_other_side_to_it(page):
    page.locator("#p1b1 a").click()
    assert page.locator("#pair-1 .chosen").count() == 2
    left = page.locator("#pair-1 .pane").first
    assert 0 < page.locator("#p1a1").bounding_box()["y"] - left.bounding_box()["y"] < 100


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(WIDE)
    assert width == 375
