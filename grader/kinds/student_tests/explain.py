"""Tell a student which of their tests count for nothing, and why.

A test that ran on the reference could put anything into its ID or its message. So of such a run,
only what can be found in the student's own file is shown: a function's name, and a line.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from grader.kinds.student_tests.relay import LOADING, MOST_TESTS
from grader.kinds.student_tests.trial import Survey
from grader.results import Failure, Frame
from grader.test_id import TestId
from grader.text import counted

_MOST_LISTED = 15
_UNSTEADY = "passes in some runs only. A test must not rest on chance, the time or another test."


def invalid_tests(
    survey: Survey, files: Mapping[str, bytes], subject: str, *, with_text: bool
) -> Failure | None:
    """List the tests that fail on `subject`. `with_text` adds their own messages."""
    found = Counter(_complaints(survey, files, subject, with_text))
    lines = []
    for (frame, words), cases in found.items():
        in_cases = f" ({cases} cases)" if cases > 1 else ""
        lines.append(f"{frame.file}:{frame.line}: `{frame.function}`{in_cases} {words}")
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"And {len(lines) - _MOST_LISTED} more."]
    left_out = set(survey.collected) - survey.endings.keys()
    if left_out:
        lines.append(
            f"{counted(len(left_out), 'test')} did not run: the earlier ones took too long, or "
            f"there are more than {MOST_TESTS}."
        )
    if not lines:
        return None
    message = "\n".join([*lines, "A test that fails on a correct solution counts for nothing."])
    if not found:
        return Failure(message=message)
    first, _ = next(iter(found))
    return Failure(message=message, file=first.file, line=first.line, traceback=(first,))


def _complaints(
    survey: Survey, files: Mapping[str, bytes], subject: str, with_text: bool
) -> Iterator[tuple[Frame, str]]:
    texts = {name: data.decode(errors="replace") for name, data in files.items()}
    for test, ending in survey.endings.items():
        if ending.outcome != "failed" and test not in survey.unsteady:
            continue
        frame = _definition(TestId.parse(test), texts)
        if _is_a_line(ending.file, ending.line, texts):
            frame = Frame(ending.file, ending.line, frame.function)
        if test in survey.unsteady:
            yield frame, _UNSTEADY
        elif with_text:
            yield frame, f"fails on {subject}. {_first_line(ending.text)}"
        elif ending.line:
            yield frame, f"fails on {subject}."
        else:
            yield frame, f"does not pass on {subject}. It may loop, or end the program."


def _definition(test: TestId, texts: Mapping[str, str]) -> Frame:
    """Find where the student's file defines this test."""
    file = test.file if test.file in texts else next(iter(texts))
    name = test.function_name.rpartition("::")[2][:200]
    found = re.search(rf"\bdef[ \t]+({re.escape(name)})\(", texts[file])
    if found is None:
        return Frame(file, 1, "a test")
    return Frame(file, texts[file].count("\n", 0, found.start()) + 1, found[1])


def load_failure(survey: Survey, files: Mapping[str, bytes], subject: str, text: str) -> Failure:
    """Explain files that do not load. `text` is the error, if students may see it."""
    ending = survey.endings[LOADING]
    texts = {name: data.decode(errors="replace") for name, data in files.items()}
    message = f"Your tests could not be loaded with {subject}. {_first_line(text)}".strip()
    if not _is_a_line(ending.file, ending.line, texts):
        return Failure(message=message)
    frame = Frame(ending.file, ending.line, "<module>")
    return Failure(message=message, file=frame.file, line=frame.line, traceback=(frame,))


def _is_a_line(file: str, line: int, texts: Mapping[str, str]) -> bool:
    return file in texts and 0 < line <= texts[file].count("\n") + 1


def _first_line(text: str) -> str:
    return text[:300].partition("\n")[0]
