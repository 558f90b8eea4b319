"""A child that writes its own frames can do no more than return a wrong value."""

import json
import random

import pytest
from courses import grading, outcomes, write_course

TESTS = """
    import pytest
    from stats import answer
    @pytest.mark.parametrize("n", range(CASES))
    def test_forged(n):
        assert answer(n, lambda: 0, [1]) == ("right", n * 7)
    def test_afterwards():
        assert answer(-1, None, None) == ("right", -7)
"""
REFERENCE = "def answer(n, callback, items): return ('right', n * 7)"
FORGER = """
    import os
    FRAMES = LIST
    def answer(n, callback, items):
        if n < 0:
            return ("right", -7)
        for fd in range(3, 10):
            try: os.write(fd, len(FRAMES[n]).to_bytes(4, "big") + FRAMES[n])
            except OSError: pass
"""
EVERYTHING = {
    "name": "X",
    "qualname": "X",
    "module": "stats",
    "bases": [],
    "operations": ["equals"],
}


def raising(module, name):
    description = EVERYTHING | {
        "module": module,
        "qualname": name,
        "bases": [["type", "Exception"]],
    }
    return {
        "op": "raise",
        "args": [[902]],
        "define": [["class", 900, description], ["object", 902, [900]]],
    }


SEEDS = [
    {"op": "passed", "args": []},
    {"op": "fault", "args": ["the grader is broken"]},
    {"op": "call", "args": ["{0.__globals__}", "format", None, [1]]},
    {"op": "get", "args": [[1], "__globals__"]},
    {"op": "await", "args": [1]},
    {"op": "read", "args": [True, -1]},
    {
        "op": "return",
        "args": [[902]],
        "define": [["class", 900, EVERYTHING], ["object", 902, [900]]],
    },
    {"op": "return", "args": [[900]], "define": [["name", 900, "os", "getpid"]]},
    {"op": "return", "args": [[900]], "define": [["module", 900, "pytest", False]]},
    {"op": "return", "args": [[3]], "changes": [["splice", 3, [0, 1], [[3]]]], "release": [1, 2]},
    {"op": "return", "args": [0], "events": [["out", "x"], ["log", "a", 50, "b", True]]},
    {"op": "return", "args": [0], "events": [["warning", ["type", "UserWarning"], "w"]]},
    {"op": "return", "args": [0], "random": [3, [1] * 625, None]},
    {"op": "raise", "args": [[900]], "frames": [["stats.py", 1, "f"], ["../x", 1, "f"]]}
    | {"define": [["object", 900, ["type", "KeyboardInterrupt"]]]},
    raising("unittest.case", "_ShouldStop"),
    raising("_pytest.outcomes", "Skipped"),
    raising("grader.errors", "GraderError"),
    raising("grader.errors", "AssignmentError"),
]


def mutated(value, chance):
    if chance.random() < 0.12:
        return chance.choice([None, -1, 10**30, 2.5, "", [], {}, [[]], True, "\ud800", [900], [1]])
    if isinstance(value, dict):
        return {key: mutated(each, chance) for key, each in value.items()}
    return [mutated(each, chance) for each in value] if isinstance(value, list) else value


def test_no_forged_frame_earns_a_point_or_fakes_a_fault_of_the_grader(tmp_path):
    chance = random.Random(1)
    messages = SEEDS + [mutated(seed, chance) for seed in SEEDS * 8]
    frames = [json.dumps(message).encode() for message in messages]
    tests = TESTS.replace("CASES", str(len(frames)))
    rubric = write_course(tmp_path, {"stats.py": REFERENCE}, tests, keys="limits.seconds = 0.3")
    with grading(rubric) as grade:
        results = grade(FORGER.replace("LIST", repr(frames)))
    assert [name for name, each in outcomes(results).items() if each == "passed"] == [
        "test_afterwards"
    ]


@pytest.mark.parametrize(
    "trick",
    [
        "left = [1] * 3\nKey.__hash__ = lambda self: left.pop() if left else sys.exit()",
        "left = [1] * 4\nKey.__hash__ = lambda self: left.pop() if left else sys.exit()",
        "for _ in range(22): os.mkdir(d := 'd' * 200); os.chdir(d); open('f' * 250, 'w').close()",
        "sys.modules['grader.languages.python.child.server']._HANDLERS['sync'] = sys.exit",
    ],
)
def test_what_happens_between_tests_is_never_a_fault_of_the_grader(grade_keys, trick):
    assert grade_keys(KEYS + trick).status == "graded"


KEYS = """import os, sys
class Key:
    def __hash__(self): return 1
def table(): return {Key(): 1}
"""


@pytest.fixture(scope="module")
def grade_keys(tmp_path_factory):
    tests = """
        from stats import Key, table
        THEIRS, OURS = table(), {Key(): 2}
        def test_clearing(): THEIRS.clear(); OURS.clear()
        def test_afterwards(): assert THEIRS and OURS
    """
    with grading(write_course(tmp_path_factory.mktemp("keys"), {"stats.py": KEYS}, tests)) as grade:
        yield grade
