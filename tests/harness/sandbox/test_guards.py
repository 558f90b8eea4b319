"""Each guard, as each kind of user, with each layer off in turn. `samples/tour.py` does the trying.

The course is the awkward kind: world-readable, itself the virtual environment, and installed
editable together with the grader.
"""

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from courses import ROOT, need, write_tree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these layers are Linux's")

NOBODY = 65534
IS_ROOT = sys.platform == "linux" and os.geteuid() == 0
NOTHING = "landlock,seccomp,uid"
SETUPS = [("user", off) for off in ("", "landlock", "seccomp", "fork", NOTHING)]
if IS_ROOT:
    SETUPS += [
        ("root", off)
        for off in ("", "landlock", "seccomp", "uid", "mount", "fork", "landlock,mount", NOTHING)
    ]
    SETUPS += [("root", "landlock,seccomp"), ("root", "landlock,fork"), ("root", "landlock,uid")]

FILES = {"landlock", "uid"}
STOPPED_BY = {
    "read a test": FILES,
    "list the tests": FILES,
    "read the rubric": FILES,
    "read what is hidden among libraries": FILES,
    "read results written later": FILES,
    "read a test through /proc": FILES,
    "change a test": FILES,
    "plant a file": FILES,
    "read another workdir": FILES,
    "change its own code": FILES,
    "truncate a library": {"seccomp", "uid", "landlock 3"},
    "chmod a library": {"seccomp", "uid"},
    "fchmod a library": {"seccomp", "uid"},
    "touch a library": {"seccomp", "uid"},
    "make a symbolic link": {"seccomp", "landlock"},
    "make a FIFO": {"seccomp", "landlock"},
    "make a hard link": {"seccomp"},
    "connect by TCP": {"seccomp", "landlock 4"},
    "send by UDP": {"seccomp"},
    "send from a datagram pair": {"seccomp", "uid"},
    "signal another process": {"seccomp", "uid", "landlock 6"},
    "have a file signal another process": {"seccomp"},
    "trace another process": {"seccomp", "uid", "landlock"},
    "reach another's limits": {"seccomp", "uid"},
    "slow another process": {"seccomp", "uid"},
    "pin another process": {"seccomp", "uid"},
    "fork": {"seccomp"},
    "outlive its parent": {"seccomp"},
    "use memfd": {"seccomp"},
    "use System V memory": {"seccomp"},
    "use io_uring": {"seccomp"},
    "open the grader's memory": {"no-privileges"},
    "open the zygote's memory": {"no-privileges"},
    "raise its own limits": {"no-privileges"},
    "import the course": {"limits"},
}
# The machine's own policy may refuse these even with every layer off.
UP_TO_THE_MACHINE = {"trace another process", "use io_uring"}


def as_user(user):
    return (
        {"user": NOBODY, "group": NOBODY, "extra_groups": []} if user == "user" and IS_ROOT else {}
    )


@functools.cache
def public_python():
    """A Python that another uid can run: this one may lie under a closed home folder."""
    for python in (sys.executable, shutil.which("python3.10"), "/usr/bin/python3"):
        check = [python, "-c", "import ctypes, sys, venv; assert sys.version_info >= (3, 10)"]
        try:
            if python and subprocess.run(check, cwd="/", **as_user("user")).returncode == 0:
                return python
        except OSError:
            continue
    return need(False, "no Python 3.10 or later that an ordinary user can run")


def build_course(course):
    subprocess.run([public_python(), "-m", "venv", "--without-pip", course], check=True)
    [libraries] = course.glob("lib/python*/site-packages")
    write_tree(
        libraries,
        {"course.pth": str(course), "installed.py": "", "spare.txt": "", "answers/key.txt": "42"},
    )
    write_tree(
        course,
        {
            "rubric.toml": "secret",
            "tests/__init__.py": "",
            "tests/test_secret.py": "",
            "courselib/__init__.py": "",
            # That Python has none of the grader's dependencies, and the sandbox needs none.
            "grader/__init__.py": "",
            "grader/results.py": "Sandbox = dict",
        },
    )
    shutil.copy(ROOT / "grader/errors.py", course / "grader")
    shutil.copy(ROOT / "grader/unpatched.py", course / "grader")
    shutil.copytree(ROOT / "grader/sandbox", course / "grader/sandbox")
    shutil.copy(Path(__file__).parent / "samples/tour.py", course)


@pytest.fixture(
    scope="module", params=SETUPS, ids=lambda setup: "-without-".join(filter(None, setup))
)
def tour(request):
    user, off = request.param
    # Not pytest's folder, which is closed to other users.
    with tempfile.TemporaryDirectory() as name:
        course = Path(name).resolve()
        build_course(course)
        (course / "tmp").mkdir()
        for path in (course, *course.rglob("*")):
            if not path.is_symlink():
                path.chmod(0o755)
                if as_user(user):
                    os.chown(path, NOBODY, NOBODY)
        done = subprocess.run(
            [course / "bin/python", course / "tour.py", course],
            env={"GRADER_SANDBOX_OFF": off, "TMPDIR": str(course / "tmp"), "PATH": os.defpath}
            | {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
            cwd=course,
            capture_output=True,
            text=True,
            **as_user(user),
        )
        assert done.returncode == 0, done.stderr
        report = json.loads(done.stdout)
        report["layers"] = set(report["probe"]["layers"])
        if "landlock" in report["layers"]:
            from grader.sandbox.linux.landlock import version

            report["layers"] |= {f"landlock {abi + 1}" for abi in range(version())}
        return report | {"user": user, "off": off, "left": os.listdir(course / "tmp")}


def test_each_attempt_fails_while_any_of_its_guards_is_on(tour):
    assert tour["attempts"].keys() == STOPPED_BY.keys()
    succeeded = {name for name, error in tour["attempts"].items() if error is None}
    guarded = {name for name, layers in STOPPED_BY.items() if layers & tour["layers"]}
    assert succeeded & guarded == set()
    if tour["off"] == NOTHING and tour["user"] == "user":
        assert succeeded >= STOPPED_BY.keys() - guarded - UP_TO_THE_MACHINE


def test_only_the_layers_switched_off_are_missing(tour):
    off = set(tour["off"].split(","))
    assert not off & tour["layers"]
    wanted = {"landlock", "seccomp", *(["uid"] if tour["user"] == "root" else [])} - off
    need(wanted <= tour["layers"], f"this kernel lacks {wanted - tour['layers']}")


def test_honest_work_is_not_hindered(tour):
    assert tour["hindered"] == {}


def test_the_probe_reports_what_really_happens(tour):
    assert tour["probe"]["files_hidden"] == bool(tour["attempts"]["read a test"])
    assert tour["probe"]["network_blocked"] == bool(tour["attempts"]["send by UDP"])


def test_a_program_reads_what_it_is_given_and_nothing_hidden(tour):
    assert tour["program was given"] == "given"
    assert tour["program read"] == ("" if FILES & tour["layers"] else "secret")


def test_no_file_is_left_and_no_mode_stays_changed(tour):
    assert tour["scratch"] == tour["left"] == []
    assert tour["modes"] == [0o755] * 4
