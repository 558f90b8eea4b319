"""How often the first diagnosis is right, on a set of labelled mistakes.

    python benchmarks/diagnoses.py tests/harness/diagnosis/samples/mistakes.toml

The set's README gives its format. Of a double mistake, the first diagnosis may name either half.
`check` is measured as in a kit: with the visible tests, and without the reference.
"""

import argparse
import dataclasses
import sys
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

from measuring import verdict
from msgspec.structs import replace

import grader
from grader.checking.visible import visible_part
from grader.results import Diagnosis

sys.path.append(str(Path(__file__).parents[1] / "tests" / "harness"))
from mistake_set import Fault, Mistake, read_mistakes


def is_in_function(diagnosis: Diagnosis, fault: Fault) -> bool:
    """A misspelt method is known by its line, since the label has its right name."""
    function = diagnosis.function or ("<module>" if diagnosis.line else None)
    in_file = diagnosis.file == fault.edit.file
    return in_file and (function == fault.edit.function or diagnosis.line in fault.lines)


def names_line_and_cause(diagnosis: Diagnosis, fault: Fault) -> bool:
    at_line = diagnosis.file == fault.edit.file and diagnosis.line in fault.lines
    return at_line and fault.edit.is_named_by(diagnosis.message)


def blames_a_correct_file(diagnoses: tuple[Diagnosis, ...], faults: list[Fault]) -> bool:
    return any(each.file not in (None, *(f.edit.file for f in faults)) for each in diagnoses)


def judge(command: str, diagnoses: tuple[Diagnosis, ...], faults: list[Fault]) -> Counter[str]:
    """Count what one command got right about one mistake."""
    if not diagnoses:
        return Counter()
    first = diagnoses[0]
    found = {
        "caught": True,
        "function": any(is_in_function(first, fault) for fault in faults),
        "line": any(first.file == f.edit.file and first.line in f.lines for f in faults),
        "cause": any(names_line_and_cause(first, fault) for fault in faults),
        "blame": blames_a_correct_file(diagnoses, faults),
        "one each": len(diagnoses) == len(faults),
    }
    return Counter(f"{command} {name}" for name, holds in found.items() if holds)


def measure(mistakes: list[Mistake], commands: list[str], verbose: bool) -> Counter[str]:
    """Grade and check mistakes that are all in one assignment."""
    assignment = grader.open_assignment(
        grader.load_rubric(mistakes[0].rubric), mistakes[0].assignment
    )
    visible = visible_part(assignment)
    counts: Counter[str] = Counter()
    with grader.Grader(assignment) as full, grader.Grader(visible) as kit:
        if "check" in commands:
            kit.baseline()
            kit.assignment = dataclasses.replace(visible, reference=None)
        for mistake in mistakes:
            with tempfile.TemporaryDirectory() as folder:
                faults = mistake.write(Path(folder))
                work = grader.read_submission(folder, assignment)
            for command in commands:
                results = (full if command == "grade" else kit).grade(work)
                # The labels name each file as it was handed in.
                diagnoses = tuple(
                    replace(each, file=results.origins.get(each.file, each.file))
                    for each in results.diagnoses
                )
                judged = judge(command, diagnoses, faults)
                counts += judged
                if verbose:
                    print(mistake.id, [(f.edit.file, sorted(f.lines)) for f in faults], *judged)
                    for each in diagnoses:
                        print(f"    {each.file}:{each.line} {each.function}: {each.message!r}")
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", type=Path, help="the set of mistakes")
    parser.add_argument("-k", default="", help="only the mistakes whose ID has one of these words")
    parser.add_argument("--only", choices=["grade", "check"])
    parser.add_argument("--verbose", action="store_true", help="print every diagnosis")
    options = parser.parse_args()
    words = options.k.split() or [""]
    mistakes = [each for each in read_mistakes(options.file) if any(w in each.id for w in words)]
    mistakes.sort(key=lambda each: each.assignment)
    commands = [options.only] if options.only else ["grade", "check"]
    counts: Counter[str] = Counter()
    for _, group in groupby(mistakes, key=lambda each: each.assignment):
        counts += measure(list(group), commands, options.verbose)

    def share(what: str, key: str, least: float = 0, most: float = 1) -> bool:
        total = len(mistakes) if key.startswith("grade") else counts["check caught"]
        part = counts[key] / max(1, total)
        goal = (
            f"at least {least:.0%}" if least else f"at most {most:.0%}" if most < 1 else "no goal"
        )
        return verdict(what, f"{part:.0%} ({counts[key]} of {total})", goal, least <= part <= most)

    met = []
    if "grade" in commands:
        met.append(share("grade: in the faulty function", "grade function", least=0.9))
        met.append(share("grade: the line and the cause", "grade cause", least=0.65))
        met.append(share("grade: some diagnosis blames a correct file", "grade blame", most=0.03))
        share("grade: the line", "grade line")
        share("grade: one diagnosis for each mistake", "grade one each")
    if "check" in commands:
        met.append(share("check: in the faulty function", "check function", least=0.8))
        met.append(share("check: some diagnosis blames a correct file", "check blame", most=0.03))
        share("check: the line and the cause", "check cause")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
