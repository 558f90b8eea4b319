"""Programs run as they do at home: real scripts, and the folder that the student saw in the kit.

Every runaway sample ends by itself if its limit fails.
"""

import pytest
from courses import grading, need, outcomes, tests_by_name, write_course, write_tree

PROGRAM = """
    import atexit, os, sys, threading, time
    from pathlib import Path

    HERE = Path(__file__).parent
    (HERE / "saves").mkdir(exist_ok=True)

    def save():
        was_there = (HERE / "saves/game.txt").exists()
        (HERE / "saves/game.txt").write_text("saved")
        words = (HERE / "words.txt").read_text()
        (HERE / "words.txt").write_text("spoilt")
        return was_there, words

    def rewrite():
        Path(__file__).write_text("pass")

    def pooled():
        pool = __import__("multiprocessing.dummy").dummy.Pool(2)
        return pool.map(abs, [-1, -2])

    def by_descriptor():
        print("a", end="")
        os.write(sys.stdout.fileno(), b"b")
        print("c", os.isatty(sys.stdin.fileno()), end="")

    def add():
        print(sum(map(int, open(0))))

    def echo():
        with open("/dev/stdout", "w") as out:
            out.write(open("/dev/stdin").read())

    def linger():
        global unclosed
        unclosed = open("left.txt", "w")
        unclosed.write("flushed")
        atexit.register(print, "last")
        threading.Timer(0.05, print, ["late"]).start()
        sys.exit(3)

    def talk():
        for line in sys.stdin:
            print(line.upper(), end="", flush=True)

    def behave(how):
        pass

    if __name__ == "__main__":
        globals()[sys.argv[1]](*sys.argv[2:])
"""
TESTS = """
    import os, subprocess, sys
    from pathlib import Path
    from subprocess import PIPE
    import pytest, stats

    def run(name, **keys):
        command = [sys.executable, "stats.py", name]
        return subprocess.run(command, capture_output=True, text=True, **keys)

    def start(*words):
        command = [sys.executable, "stats.py", *words]
        return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True, bufsize=1)

    @pytest.mark.parametrize("turn", [1, 2, 3])
    def test_folder(turn):
        assert stats.save() == (False, "kit")

    def test_source():
        stats.rewrite()
        assert "def rewrite" in Path(stats.__file__).read_text()

    def test_pool():
        assert stats.pooled() == [1, 2]

    def test_descriptor(capfd):
        stats.by_descriptor()
        assert capfd.readouterr().out == "abc False"

    @pytest.mark.parametrize("how", ["process", "socket"])
    def test_call(how):
        stats.behave(how)

    def test_input():
        assert run("add", input="1\\n2\\n").stdout == "3\\n"

    def test_devices():
        assert os.name == "nt" or run("echo", input="x" * 200_000).stdout == "x" * 200_000

    def test_end():
        done = run("linger")
        assert (done.returncode, done.stdout) == (3, "late\\nlast\\n")
        assert Path("left.txt").read_text() == "flushed"

    def test_dialogue():
        script = start("talk")
        for word in ("one\\n", "two\\n"):
            script.stdin.write(word)
            assert script.stdout.readline() == word.upper()
        with pytest.raises(subprocess.TimeoutExpired):
            script.wait(0.01)
        script.terminate()
        assert script.wait() != 0

    def test_left_running():
        script = start("talk")
        assert isinstance(script, subprocess.Popen) and script.poll() is None

    @pytest.mark.parametrize("how", ["flood", "loop", "sleep", "hoard", "stub"])
    def test_script(how):
        script = start("behave", how)
        assert len(script.stdout.read()) < 6 << 20
        assert script.wait() == 0
"""
MISBEHAVIOUR = """
        if how == "flood": print("x" * (10 << 20))
        while how == "loop" and time.process_time() < 5: pass
        if how == "sleep": time.sleep(8)
        if how == "hoard": bytearray(200 << 20)
        if how == "stub": raise NotImplementedError
        if how == "process": __import__("subprocess").run([sys.executable, "-V"])
        if how == "socket": __import__("socket").socket().close()
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = write_tree(tmp_path_factory.mktemp("course"), {"words.txt": "kit"})
    keys = 'data = ["words.txt"]\nlimits = { seconds = 0.3, memory_mb = 64 }'
    source = PROGRAM.replace("def behave(how):", "def behave(how):" + MISBEHAVIOUR)
    # A quadratic scan for imports would take minutes over this line.
    source += "    # from " + "a" * 150_000
    with grading(write_course(folder, {"stats.py": PROGRAM}, TESTS, keys=keys)) as grade:
        return grade(source)


def test_ordinary_programs_pass_and_a_flood_of_output_is_cut(results):
    lost = {name for name, outcome in outcomes(results).items() if outcome != "passed"}
    scripts = {f"test_script[{how}]" for how in ("loop", "sleep", "hoard", "stub")}
    assert lost - {"test_call[socket]"} == scripts | {"test_call[process]"}


@pytest.mark.parametrize(
    ("how", "outcome", "words"),
    [
        ("loop", "timeout", "ran past the time limit of 0.3 s"),
        ("sleep", "timeout", "waited past the time limit"),
        ("hoard", "crashed", "more than 64 MB of memory"),
        ("stub", "unwritten", "`behave` is not written yet"),
    ],
)
def test_a_script_is_held_to_its_tests_limits(results, how, outcome, words):
    test = tests_by_name(results)[f"test_script[{how}]"]
    assert test.outcome == outcome
    assert words in test.failure.message


def test_what_is_forbidden_says_so(results):
    tests = tests_by_name(results)
    assert "start other processes" in tests["test_call[process]"].failure.message
    need("seccomp" in results.sandbox.layers, "this system has no seccomp")
    assert "use the network" in tests["test_call[socket]"].failure.message
