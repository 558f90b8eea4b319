"""Starting, watching and ending children, on each way of starting them. Every flood is bounded."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent
from unittest import mock

import psutil
import pytest
from courses import need_tool

from grader.errors import GraderError
from grader.sandbox import limits
from grader.sandbox.launcher import Launcher
from grader.sandbox.probe import ENTRY, run_snippet

PATIENCE = 60


def launcher_without(off, hidden=(), **options):
    with mock.patch.dict(os.environ, GRADER_SANDBOX_OFF=off):
        return Launcher(hidden, **options)


@pytest.fixture(scope="module", params=["", "fork", "linux"], ids=["zygote", "no-fork", "portable"])
def launcher(request):
    with launcher_without(request.param) as launcher:
        yield launcher


@pytest.fixture
def workdir(launcher):
    with launcher.workdir(64) as workdir:
        yield workdir


@pytest.fixture
def child(launcher, workdir):
    return launcher.start_python(workdir, ENTRY)


def begin(child, source):
    child.write(json.dumps(dedent(source)).encode() + b"\n", PATIENCE)


def eventually(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.005)
    return result


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_child_starts_clean(launcher, workdir):
    source = """
        import os, sys
        def is_open(fd):
            try:
                return bool(os.fstat(fd))
            except OSError:
                return False
        null = os.stat(os.devnull)
        result = dict(
            homes=[os.getcwd(), os.environ["HOME"], os.environ["TMPDIR"]],
            inherited=[name for name in os.environ if name.startswith(("PYTEST", "GRADER"))],
            flags=[sys.flags.hash_randomization, sys.flags.utf8_mode, sys.dont_write_bytecode],
            fds=sum(map(is_open, range(256))),
            silent=all(os.path.samestat(os.fstat(fd), null) for fd in range(3)),
            trusted=[name for name in ("pytest", "grader.errors") if name in sys.modules],
            course=[path for path in sys.path if os.path.exists(path + "/grader/sandbox")],
            leads=os.getsid(0) == os.getpid(),
        )
    """
    seen = run_snippet(launcher.start_python(workdir, ENTRY), dedent(source))
    assert [path for path in seen.pop("course") if not path.endswith("site-packages")] == []
    assert seen == {
        "homes": [str(workdir.scratch)] * 3,
        "inherited": [],
        "flags": [0, 1, True],
        "fds": 5,
        "silent": True,
        "trusted": [],
        "leads": True,
    }


def test_a_large_message_arrives_whole(child):
    text = "0123456789" * 50_000
    assert run_snippet(child, f"result = {text!r}") == text


def test_a_loop_uses_cpu_and_is_killed(child):
    begin(child, "sum(range(10**9))")
    before = child.cpu_seconds()
    assert eventually(lambda: child.cpu_seconds() > before + 0.03)
    assert not child.is_waiting()
    assert child.read(0) is None
    child.kill()
    child.kill()
    assert not psutil.pid_exists(child.pid)
    assert child.cpu_seconds() > before
    assert child.read(0) == b""
    with pytest.raises(BrokenPipeError):
        child.write(b"x", 0)


def test_a_sleeper_is_waiting_and_cannot_block_a_writer(child):
    begin(child, "import time; time.sleep(100)")
    assert eventually(child.is_waiting)
    assert eventually(lambda: child.write(bytes(100_000), 0.01) == 0)
    assert child.excess() is None


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import os; os._exit(7)", "exit code 7"),
        ("raise SystemExit", "exit code 0"),
        ("import ctypes; ctypes.string_at(0)", "segmentation fault"),
        ("import os; os.abort()", "aborted"),
        ("import os; os.kill(os.getpid(), 15)", "SIGTERM"),
    ],
)
def test_an_ending_is_explained(child, source, words):
    begin(child, source)
    assert child.read(PATIENCE) == b""
    assert words in child.ending()


def test_closing_the_channel_is_explained():
    with launcher_without("") as launcher, launcher.workdir(64) as workdir:
        child = launcher.start_python(workdir, ENTRY)
        begin(child, "import os, time; os.closerange(0, 256); time.sleep(100)")
        assert child.read(PATIENCE) == b""
        assert "closed the grader's connection" in child.ending()


def test_memory_past_the_limit_is_a_memory_error(child):
    assert run_snippet(child, "result = len(bytearray(55 << 20))") == 55 << 20
    assert run_snippet(child, "bytearray(100 << 20)") == "MemoryError"
    assert child.excess() is None


def test_memory_that_no_limit_counts_is_an_excess(child):
    run_snippet(child, "import mmap; m = mmap.mmap(-1, 110 << 20); m[::4096] = bytes(110 << 8)")
    assert child.excess() == "Your code used more than 64 MB of memory."


def test_a_hundred_threads_fit_in_little_memory_and_a_flood_is_stopped(child):
    run_snippet(child, "import threading; done = threading.Event()")
    start = "for _ in range({}): threading.Thread(target=done.wait).start()"
    assert run_snippet(child, start.format(100)) is None
    assert child.excess() is None
    assert run_snippet(child, start.format(300)) == "RuntimeError"
    assert "more than 256 threads" in child.excess()


def test_starting_a_process_is_refused(child):
    assert run_snippet(child, "import os; os.fork() or os._exit(0)") == "PermissionError"
    assert run_snippet(child, "import subprocess; subprocess.run(['true'])") == "PermissionError"


def test_one_file_cannot_grow_past_its_limit(child):
    source = f"f = open('big', 'wb', 0); f.seek({limits.FILE_MB} << 20); f.write(b'x')"
    assert run_snippet(child, source) == "OSError"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("for n in range(5): open(str(n), 'w').truncate(60 << 20)", "more than 256 MB"),
        ("for n in range(5001): open(str(n), 'w').close()", "more than 5000 files"),
        ("for n in range(2500): os.mkdir('deep'); os.chdir('deep')", "levels deep"),
    ],
)
def test_a_flood_of_files_is_an_excess_until_it_is_cleared(source, words):
    with launcher_without("") as launcher, launcher.workdir(64) as workdir:
        child = launcher.start_python(workdir, ENTRY)
        assert run_snippet(child, f"import os\n{source}") is None
        assert words in child.excess()
        workdir.clear_scratch()
        assert os.listdir(workdir.scratch) == []
        assert child.excess() is None


def test_the_child_can_change_each_file_as_soon_as_the_test_has_made_it(child, workdir):
    folder = workdir.scratch
    for _ in range(20):
        folder /= "inner"
        folder.mkdir(mode=0o700)
        run_snippet(child, "pass")
        (folder / "data").write_text("given")
        assert run_snippet(child, f"open({str(folder / 'data')!r}, 'w').close()") is None
        assert (folder / "data").read_text() == ""


@pytest.mark.parametrize("off", ["seccomp", "seccomp,uid,landlock", "linux"])
def test_without_seccomp_forked_processes_are_counted_and_all_killed(off):
    source = """
        import ctypes, os, time
        result = []
        for number in range(20):
            if not (pid := ctypes.PyDLL(None).fork()):
                if number % 2:
                    os.setsid()
                time.sleep(20)
                os._exit(0)
            result.append(pid)
    """
    with launcher_without(off) as launcher, launcher.workdir(512) as workdir:
        child = launcher.start_python(workdir, ENTRY)
        strays = [psutil.Process(pid) for pid in run_snippet(child, dedent(source))]
        assert "more than 16 processes" in child.excess()
        child.kill()
        assert eventually(lambda: all(map(is_gone, strays)), 10)  # Less than they would sleep.


def test_supervision_ignores_a_tests_patches():
    with launcher_without("") as launcher, launcher.workdir(64) as workdir:
        child = launcher.start_python(workdir, ENTRY)
        broken = mock.Mock(side_effect=AssertionError)
        with (
            mock.patch.multiple(os, stat=broken, listdir=broken, read=broken, write=broken),
            mock.patch("builtins.open", broken),
        ):
            seen = run_snippet(child, "result = 1"), child.excess(), eventually(child.is_waiting)
            child.kill()
        assert seen == (1, None, True)


def test_what_cannot_start_is_the_graders_fault(launcher, workdir):
    with pytest.raises(GraderError, match="No module named 'absent'"):
        launcher.start_python(workdir, "absent:serve")
    with pytest.raises(GraderError, match="no such program"):
        launcher.start_program(workdir, ["absent-program"], [])
    garbage = workdir.code / "garbage"
    garbage.write_bytes(b"\0")
    garbage.chmod(0o755)
    with pytest.raises(GraderError, match="format"):
        launcher.start_program(workdir, [garbage], [])
    assert run_snippet(launcher.start_python(workdir, ENTRY), "result = 1") == 1


def test_an_unknown_switch_is_refused():
    with pytest.raises(GraderError, match="no layer `secomp`"):
        launcher_without("secomp")


def test_a_killed_zygote_takes_its_children_along_and_is_replaced():
    with launcher_without("") as launcher, launcher.workdir(64) as workdir:
        child = launcher.start_python(workdir, ENTRY)
        psutil.Process(child.pid).parent().kill()
        assert child.read(PATIENCE) == b""
        assert "killed" in child.ending()
        assert run_snippet(launcher.start_python(workdir, ENTRY), "result = 1") == 1


@pytest.mark.parametrize("off", ["", "linux"])
def test_closing_leaves_no_process_file_or_descriptor(off, tmp_path):
    me = psutil.Process()
    processes, descriptors = set(me.children(recursive=True)), me.num_fds()
    with launcher_without(off, workspace=tmp_path) as launcher, launcher.workdir(64) as workdir:
        assert tmp_path in workdir.scratch.parents
        run_snippet(launcher.start_python(workdir, ENTRY), "open('file', 'w').close()")
        started = set(me.children(recursive=True)) - processes
    assert len(started) == 2
    assert not any(process.is_running() for process in started)
    assert os.listdir(tmp_path) == []
    assert eventually(lambda: me.num_fds() <= descriptors)


@pytest.mark.parametrize("off", ["", "fork", "seccomp", "linux"])
def test_a_killed_grader_leaves_no_process_or_file(off, tmp_path):
    script = """
        from grader.sandbox.launcher import Launcher
        from grader.sandbox.probe import ENTRY, run_snippet
        with Launcher([]) as launcher, launcher.workdir(64) as workdir:
            child = launcher.start_python(workdir, ENTRY)
            child.write(b'"import time; time.sleep(100)"\\n', 60)
            print(flush=True)
            child.read(100)
    """
    environment = os.environ | {"GRADER_SANDBOX_OFF": off, "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", dedent(script)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as grader:
        grader.stdout.readline()
        started = psutil.Process(grader.pid).children(recursive=True)
        assert len(started) == 2
        assert os.listdir(tmp_path)
        grader.kill()
    assert eventually(lambda: all(map(is_gone, started)))
    assert os.listdir(tmp_path) == []


def test_a_jvm_runs_confined(tmp_path):
    source = """
        import java.nio.file.*;
        class Main {
            public static void main(String[] paths) throws Exception {
                Files.writeString(Path.of("note"), "written");
                Thread reader = new Thread(() -> {
                    try { System.out.print(Files.readString(Path.of(paths[0]))); }
                    catch (java.io.IOException error) { System.out.print("refused"); }
                });
                reader.start();
            }
        }
    """
    java = Path(need_tool("java")).resolve()
    secret = tmp_path / "secret"
    secret.write_text("secret")
    with launcher_without("", [secret]) as launcher, launcher.workdir(512) as workdir:
        (workdir.code / "Main.java").write_text(source)
        argv = [
            java,
            "-XX:-UsePerfData",
            "-XX:TieredStopAtLevel=1",
            workdir.code / "Main.java",
            secret,
        ]
        child = launcher.start_program(workdir, argv, [java.parents[1]])
        assert child.read(PATIENCE) == (b"refused" if launcher.probe().files_hidden else b"secret")
        assert (workdir.scratch / "note").read_text() == "written"
