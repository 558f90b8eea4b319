"""Diagnosis of suites that cannot trace lines: input and output cases, and doctests."""

import pytest
from courses import write_tree

import grader
from grader.intake.reader import take_submission

PROGRAM = '''
def halvings(number):
    """
    >>> halvings(1)
    0
    >>> halvings(8)
    3
    """
    steps = 0
    while number > 1 and steps < 10**8:
        number = number // 2
        steps += 1
    return steps

if __name__ == "__main__":
    print(halvings(int(input())))
'''
SUITES = {
    "io": 'kind = "io"\nrun = "lab.py"\ntests = ["cases"]',
    "doctest": 'kind = "doctest"\ntests = ["template/lab.py"]',
}


@pytest.fixture(scope="module", params=SUITES)
def diagnose(request, tmp_path_factory):
    rubric = (
        '[assignments.lab]\nreference = "reference"\ntemplate = "template"\nsubmit = ["lab.py"]\n'
        'limits.seconds = 0.5\n[[assignments.lab.suites]]\nname = "All"\npoints = 1\n'
    )
    files = {
        "rubric.toml": rubric + SUITES[request.param],
        "reference/lab.py": PROGRAM,
        "template/lab.py": PROGRAM,
        "cases/eight.in": "8\n",
        "cases/one.in": "1\n",
    }
    folder = write_tree(tmp_path_factory.mktemp("course"), files)
    assignment = grader.open_assignment(grader.load_rubric(folder), "lab")

    def diagnose(old, new):
        tree = {"lab.py": PROGRAM.replace(old, new).encode()}
        (diagnosis,) = warm.grade(take_submission("student", tree, assignment)).diagnoses
        return diagnosis

    with grader.Grader(assignment) as warm:
        yield diagnose


def test_a_small_change_finds_the_line(diagnose):
    found = diagnose("number > 1", "number >= 1")
    assert (found.line, found.function, found.evidence) == (10, "halvings", "experiment")


def test_a_timeout_names_its_loop(diagnose):
    found = diagnose("number // 2", "int(str(number))")
    assert (found.line, found.function) == (10, "halvings")
    assert "still going round" in found.message
