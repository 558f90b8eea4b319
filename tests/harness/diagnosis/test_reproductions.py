"""Every reproduction of the labelled mistakes is run, on the submission and on the reference."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from courses import need_tool
from graded_mistakes import graded_mistakes

RUNNER = Path(__file__).parent / "samples" / "run_scripts.py"
ENDLESS = "timeout"


def failures_of(graded):
    """The failed tests of a mistake that have a reproduction, one for each different script."""
    by_script = {}
    for suite in graded.results.suites:
        for test in suite.tests:
            if test.outcome in ("failed", "error", "timeout"):
                assert test.failure.reproduce, (graded.mistake.id, test.id)
                assert "Left out, where" not in test.failure.reproduce
                by_script.setdefault(test.failure.reproduce, test)
    return list(by_script.values())


def write_program(folder, assignment, files):
    folder.mkdir()
    for name, data in {**assignment.template, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def files_of(graded):
    return {name: text.encode() for name, text in graded.results.sources.items()}


def assert_shows_the_failure(test, got, wanted):
    """`got` and `wanted` are what the script printed and raised, here and on the reference."""
    failure = test.failure
    script = failure.reproduce
    assert got != wanted, script
    if "# should raise" in script or "// should throw" in script:
        assert (got[1], wanted[1]) == ("", failure.expected), script
        return
    if wanted[1] and failure.actual is not None:
        # Java lists the calls that a wrong answer led to. That answer must show before they raise.
        assert "System.out" in script
        assert not got[0].startswith(wanted[0]), script
    if test.outcome == "timeout":
        assert got[1] == ENDLESS, script
    elif test.outcome == "error" and failure.traceback:
        assert got[1], script
    stated = re.search(r"gives (.*), expected (?!more|less|at |any|one|none|some)(.*)", script)
    if stated:
        assert got[1] == "", script
        printed = [each[0].splitlines()[-1].strip("\"'") for each in (got, wanted)]
        assert printed == [value.strip("\"'") for value in stated.groups()], script


@pytest.mark.parametrize("name", ["rainfall", "cards", "cribbage"])
def test_each_python_reproduction_shows_its_failure(name, tmp_path):
    mistakes = graded_mistakes(name)
    assignment = mistakes[0].assignment
    reference = write_program(tmp_path / "reference", assignment, assignment.reference)
    tests = []
    jobs = []
    for graded in mistakes:
        program = write_program(tmp_path / graded.mistake.id, assignment, files_of(graded))
        for test in failures_of(graded):
            tests.append(test)
            jobs += [(str(folder), test.failure.reproduce) for folder in (program, reference)]
    done = subprocess.run(
        [sys.executable, "-I", RUNNER],
        input=json.dumps(jobs),
        cwd=assignment.root,  # as in a kit, which has the tests' data
        capture_output=True,
        text=True,
        check=True,
        timeout=300,
    )
    outputs = json.loads(done.stdout)

    assert len(tests) >= len(mistakes) // 2
    for test, got, wanted in zip(tests, outputs[::2], outputs[1::2], strict=True):
        assert_shows_the_failure(test, got, wanted)
        if "gives the wrong result" in test.failure.reproduce:
            # The order of a set or a dictionary is free.
            assert sorted(got[0].splitlines()[-1]) == sorted(test.failure.actual)


JAVA_MAIN = """
import java.io.*;
%s
public class Scripts {
    public static void runAll() {
%s
    }

    static void run(Runnable script) {
        String raised = "";
        try {
            script.run();
        } catch (Throwable error) {
            raised = error.getClass().getSimpleName();
        }
        System.out.print("<raised>" + raised + "<end>");
    }
}
"""


def write_scripts(folder, scripts):
    imports = set()
    calls = []
    for script in scripts:
        imports.update(re.findall(r"^import .*", script, re.MULTILINE))
        statements = re.sub(r"^import .*", "", script, flags=re.MULTILINE)
        calls.append(f"run(() -> {{\n{statements}\n}});")
    (folder / "Scripts.java").write_text(JAVA_MAIN % ("\n".join(imports), "\n".join(calls)))
    return folder


def run_java(folders):
    quickly = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    command = ["java", *quickly, RUNNER.with_name("RunScripts.java"), *folders]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
    assert done.returncode == 0, done.stderr
    return [each.split("<raised>") for each in done.stdout.split("<end>")[:-1]]


@pytest.mark.parametrize("name", ["cards-java", "cribbage-java"])
def test_each_java_reproduction_compiles_and_shows_its_failure(name, tmp_path):
    need_tool("javac")
    mistakes = graded_mistakes(name)
    assignment = mistakes[0].assignment
    tests = []
    folders = []
    for graded in mistakes:
        failed = failures_of(graded)
        if failed:
            files = files_of(graded)
            program = write_program(tmp_path / graded.mistake.id, assignment, files)
            tests += failed
            folders.append(write_scripts(program, [test.failure.reproduce for test in failed]))
    reference = write_program(tmp_path / "reference", assignment, assignment.reference)
    folders.append(write_scripts(reference, [test.failure.reproduce for test in tests]))
    outputs = run_java(folders)

    assert tests
    for test, got, wanted in zip(tests, outputs[: len(tests)], outputs[len(tests) :], strict=True):
        assert_shows_the_failure(test, got, wanted)
