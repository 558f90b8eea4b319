"""Grading on a kernel with Landlock's first ABI and no subreaper call.

The sandbox's processes take no settings, so a copy of the grader has its two calls changed. This
kernel then enforces a real ruleset of that ABI.
"""

import shutil
import sys
from pathlib import Path

import msgspec
import pytest
from courses import need, need_tool, outcomes, run_grader, write_course, write_tree

import grader

NO_SUBREAPER = """
_real_prctl = prctl
def prctl(option, first, second=0):
    _real_prctl(-1 if option == SET_CHILD_SUBREAPER else option, first, second)  # EINVAL
"""
FILING = """
    import os, pathlib, shutil

    def rename(source, target): os.rename(source, target)
    def replace(source, target): pathlib.Path(source).replace(target)
    def move(source, target): shutil.move(source, target)
"""
TESTS = """
    import os
    from pathlib import Path
    import pytest
    import stats

    @pytest.fixture(autouse=True)
    def files():
        Path("done/full").mkdir(parents=True)
        Path("done/full/old").write_text("old")
        Path("box").mkdir()
        Path("box/a").write_text("x")

    @pytest.mark.parametrize("how", ["rename", "replace", "move"])
    def test_file(how):
        getattr(stats, how)("box/a", "done/a")
        assert Path("done/a").read_text() == "x" and os.listdir("box") == []

    def test_over_a_file():
        stats.replace("box/a", "done/full/old")
        assert Path("done/full/old").read_text() == "x"

    def test_folder():
        stats.rename("box", "done/box")
        assert Path("done/box/a").read_text() == "x" and not Path("box").exists()

    @pytest.mark.parametrize(
        ("source", "target", "error"),
        [
            ("box/absent", "done/a", FileNotFoundError),
            ("box/a", "absent/a", FileNotFoundError),
            ("box/a", "done/full", IsADirectoryError),
            ("box", "done/full", OSError),
            ("box", "box/inner", OSError),
        ],
    )
    def test_refusal(source, target, error):
        with pytest.raises(error):
            stats.rename(source, target)
        assert (os.listdir("box"), os.listdir("done")) == (["a"], ["full"])
"""
JAVA = """
    import java.io.File;
    import java.nio.file.*;
    public class Stats {{
        public static void move(String source, String target) throws Exception {{ {}; }}
    }}
"""
JAVA_TESTS = """
    from stats import Stats

    def test_move(tmp_path):
        (tmp_path / "done").mkdir()
        (tmp_path / "a").write_text("x")
        Stats.move(str(tmp_path / "a"), str(tmp_path / "done/a"))
        assert (tmp_path / "done/a").exists()
"""


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    need(sys.platform == "linux", "these are Linux's calls")
    from grader.sandbox.linux import landlock

    need(landlock.version(), "this kernel has no Landlock")
    folder = tmp_path_factory.mktemp("older")
    copy = shutil.copytree(Path(grader.__file__).parent, folder / "grader")
    changes = {"kernel.py": NO_SUBREAPER, "landlock.py": "def version(): return 1\n"}
    for name, change in changes.items():
        with open(copy / "sandbox/linux" / name, "a") as file:
            file.write(change)

    def run(rubric, work):
        environment = {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
        done = run_grader("grade", work, "--json", cwd=rubric.parent, env=environment)
        assert done.returncode == 0, done.stderr
        return msgspec.json.decode(done.stdout, type=grader.Results)

    return run


def test_python_moves_files_and_folders_as_on_a_new_kernel(grade, tmp_path):
    rubric = write_course(tmp_path / "course", {"stats.py": FILING}, TESTS)
    results = grade(rubric, write_tree(tmp_path / "work", {"stats.py": FILING}))
    assert list(outcomes(results).values()) == ["passed"] * 10
    assert "landlock" in results.sandbox.layers and results.sandbox.files_hidden


def test_a_move_in_java_gets_a_note_that_names_the_kernel(grade, tmp_path):
    need_tool("javac")
    reference = JAVA.format("Files.copy(Path.of(source), Path.of(target))")
    work = {"Stats.java": JAVA.format("new File(source).renameTo(new File(target))")}
    keys = 'language = "java"'
    rubric = write_course(tmp_path / "course", {"Stats.java": reference}, JAVA_TESTS, keys=keys)
    results = grade(rubric, write_tree(tmp_path / "work", work))
    assert outcomes(results) == {"test_move": "failed"}
    [note] = results.notes
    assert "`renameTo`" in note and "older than Linux 5.19" in note
