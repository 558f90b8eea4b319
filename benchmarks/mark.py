"""Time a marker's actions in a class of 20 and in one of 2,000.

    python benchmarks/mark.py [--students 2000] [--rounds 40]

Both classes are copies of one graded cribbage submission, and three in four are already marked.
An action is all that the page does for it: the request that saves it, and the page that follows.
The two servers take turns, so a busy machine slows both alike.
"""

import argparse
import contextlib
import json
import re
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec
from measuring import verdict
from msgspec.structs import replace

import grader
from grader.classroom.class_results import class_results_path
from grader.classroom.publishing import open_marks, publish
from grader.marking.open_class import key_of
from grader.marks.records import CategoryMark, Comment, Slot
from grader.marks.storage import append, marker_path

ROOT = Path(__file__).resolve().parents[1]
SMALL = 20
ITEM = "Design/A method does several jobs"
MARKS = {
    ("category", "Design"): CategoryMark(items=(ITEM,)),
    ("category", "Readability"): CategoryMark(),
    ("comment", "first"): Comment("Name this.", "set.py", 9, 9),
}
WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def mark_students(folder: Path, students: list[str], files: str) -> None:
    book = open_marks(folder, grader.load_class(folder))
    actions = []
    for student in students:
        for (kind, key), value in MARKS.items():
            change = book.change(Slot(student, kind, key), value, files)
            actions.append(book.new_action("ann", [change]))
    append(marker_path(folder, "ann"), actions)


def grade_originals(scratch: Path) -> Path:
    """A class folder with the students `marked` and `unmarked`."""
    for name in ("marked", "unmarked"):
        shutil.copytree(ROOT / "examples/submissions/cribbage-slips", scratch / "work" / name)
    out = scratch / "originals"
    results = grader.batch(scratch / "work", out, rubric=ROOT / "examples/class", jobs=1)
    mark_students(out, ["marked"], results.students[0].marks.files)
    publish(out)
    return out


def make_class(originals: Path, folder: Path, size: int) -> list[str]:
    """Write a class folder, and return its unmarked students."""
    results = grader.load_class(originals)
    marked, unmarked = results.students
    rows = []
    for number in range(size):
        original = marked if number < size * 3 // 4 else unmarked
        name = f"s{number:05}"
        rows.append(replace(original, student=name, folder=name, entry=name))
        (folder / "students" / name).mkdir(parents=True)
        source = originals / "students" / original.folder / "results.json"
        shutil.copy(source, folder / "students" / name)
    class_results_path(folder).parent.mkdir()
    class_results_path(folder).write_bytes(msgspec.json.encode(replace(results, students=rows)))
    mark_students(folder, [row.student for row in rows if row.score], marked.marks.files)
    return [row.student for row in rows if not row.score]


class Marker:
    """Does what the page does, and keeps the time of each kind of action."""

    def __init__(self, url: str, students: list[str]) -> None:
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)
        self._address, self._query = url.split("/?")
        self._students = students
        self._price = ""
        """The action that last changed the item."""

    def _fetch(self, path: str, body: bytes | None = None, query: str = "") -> str:
        url = f"{self._address}{path}?{self._query}{query}"
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
        with WITHOUT_PROXY.open(request) as answer:
            return answer.read().decode()

    def _edit(self, title: str, student: str, **fields: object) -> str:
        identity = secrets.token_hex(8)
        edit = {"id": identity, "students": [student], **fields}
        start = time.perf_counter()
        self._fetch("/edit", json.dumps(edit).encode())
        self._fetch(f"/student/{student}")
        self.seconds[title].append(time.perf_counter() - start)
        return identity

    def play_round(self, number: int) -> None:
        student = key_of(self._students[number % len(self._students)])
        applied = self._edit("Apply an item", student, do="apply", item=ITEM, on=True)
        written = self._edit("Comment", student, do="comment", text="Why?", file="set.py", line=3)
        for action in (written, applied):
            self._edit("Undo", student, do="undo", action=action)
        start = time.perf_counter()
        self._fetch("/go/unmarked", query=f"&student={student}")
        self.seconds["Go to the next unmarked"].append(time.perf_counter() - start)
        change = {"item": ITEM, "name": "Several jobs", "points": -number / 10, "seen": self._price}
        self._price = self._edit("Change a price", student, do="change-item", **change)


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "grader", "mark", folder, "--marker", "ann", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.kill()  # It would otherwise write the reports of a class that is thrown away.


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as servers:
        originals = grade_originals(Path(scratch))
        markers = []
        for name, size in (("small", SMALL), ("large", options.students)):
            unmarked = make_class(originals, Path(scratch, name), size)
            markers.append(Marker(servers.enter_context(serving(Path(scratch, name))), unmarked))
        for number in range(options.rounds):
            for marker in markers:
                marker.play_round(number)
    small, large = markers
    verdicts = []
    for action in small.seconds:
        few, many = (1000 * statistics.median(each.seconds[action]) for each in (small, large))
        figure = (
            f"{few:.1f} ms with {SMALL}, {many:.1f} ms with {options.students}: {many / few:.2f}x"
        )
        verdicts.append(verdict(action, figure, "at most 2x", many <= 2 * few))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
