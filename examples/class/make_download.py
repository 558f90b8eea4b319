"""Write `download.zip` and `roster.csv`: a synthetic Canvas download of the cribbage assignment.

Every name is invented. Most submissions are the reference with a few edits, and three are
the tests' own samples, one of them a disguised copy of another.
"""

import csv
import io
import re
import zipfile
from pathlib import Path

HERE = Path(__file__).parent
REFERENCE = HERE.parents[1] / "reference" / "cribbage"
SAMPLES = HERE.parents[1] / "tests" / "harness" / "assignments" / "samples" / "cribbage"
FILES = ("set.py", "power_set.py", "counter.py")

MISTAKES = {
    "knobs": ("counter.py", "if self._starter.get_suit() in jack_suits", "if jack_suits"),
    "runs": ("counter.py", " if length == max(lengths)", ""),
    "flush": ("counter.py", "len(held) + 1 if", "len(held) if"),
    "fifteens": ("counter.py", "card.get_fifteen_rank()", "card.get_run_rank()"),
    "pairs": ("counter.py", "_PAIR_POINTS = 2", "_PAIR_POINTS = 1"),
    "subsets": ("power_set.py", "range(2 ** len", "range(1, 2 ** len"),
    "field": ("set.py", "_set_start = None\n", "_set_start = None\n        self._size = 0\n"),
    "method": ("set.py", "_elements(", "elements("),
    "syntax": ("counter.py", "def count_points(self) -> int:", "def count_points(self) -> int"),
}
OTHER_SOLUTIONS = {"Abara, Noor": "itertools", "Dufresne, Zoë": "loops", "Grewal, Amrit": "loops"}
NEW_NAMES = {"Grewal, Amrit": {"cards": "group", "points": "score", "longest": "best"}}
# Each student's name, mistakes and way of handing in.
CLASS = [
    ("Abara, Noor", "", "files"),
    ("Brandt, Ilse", "knobs", "files"),
    ("Castellan, Teo", "runs field", "zip"),
    ("Dufresne, Zoë", "", "again"),
    ("Eze, Kalu", "knobs field", "late"),
    ("Farrow, June", "runs flush fifteens", "files"),
    ("Grewal, Amrit", "", "zip"),
    ("Halloran, Pia", "syntax", "files"),
    ("Ishikawa, Ren", "runs method", "files"),
    ("Jovanic, Luka", "", "damaged"),
    ("Kowal, Sam", "knobs", "again"),
    ("Kowal, Sam", "subsets field", "files"),
    ("Lindqvist, Maja", "", "nothing"),
    ("Moreau, Idris", "pairs fifteens runs knobs", "late"),
    ("Nakai, Sol", "field", "files"),
    ("Voss, Mira", "runs knobs", "files"),
]


def zipped(files: dict[str, bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            # A fixed date keeps the zip the same from run to run.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def uploads(name: str, mistakes: str, way: str) -> dict[str, bytes]:
    folder = SAMPLES / OTHER_SOLUTIONS[name] if name in OTHER_SOLUTIONS else REFERENCE
    sources = {file: (folder / file).read_text(encoding="utf-8") for file in FILES}
    for old, new in NEW_NAMES.get(name, {}).items():
        sources["counter.py"] = re.sub(rf"\b{old}\b", new, sources["counter.py"])
    for file, right, wrong in (MISTAKES[mistake] for mistake in mistakes.split()):
        assert right in sources[file], f"The reference's {file} no longer has {right!r}."
        sources[file] = sources[file].replace(right, wrong)
    files = {file: f"# {name} (synthetic)\n{text}".encode() for file, text in sources.items()}
    if way in ("zip", "damaged"):
        whole = zipped({f"cribbage/{file}": data for file, data in files.items()})
        return {"cribbage.zip": whole if way == "zip" else whole[:500]}
    if way == "again":
        return {file.replace(".py", "-1.py"): data for file, data in files.items()}
    return {} if way == "nothing" else files


def main() -> None:
    download = {}
    roster = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]]
    for number, (name, mistakes, way) in enumerate(CLASS, 1):
        last, first = name.lower().split(", ")
        user, late = 3100 + number, "_LATE" if way == "late" else ""
        for file, data in uploads(name, mistakes, way).items():
            download[f"{last}{first}{late}_{user}_{88000 + len(download)}_{file}"] = data
        login = f"{first[0]}{last}{number}"
        roster.append([name, str(user), f"{37 * number:05}", login, "AB"[number % 2]])
    (HERE / "download.zip").write_bytes(zipped(download))
    with (HERE / "roster.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(roster)


if __name__ == "__main__":
    main()
