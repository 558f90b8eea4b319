"""Whatever a child does to the program's folder is undone, and counts against its quota."""

import os

import pytest
from courses import write_tree

from grader.sandbox import workdir as workdirs

FILES = {"main.py": b"source", "pkg/data.txt": b"data"}


@pytest.fixture
def workdir(tmp_path):
    (tmp_path / "work").mkdir()
    workdir = workdirs.Workdir(tmp_path / "work", 64)
    workdir.install(FILES)
    return workdir


def contents(folder):
    files = filter(os.path.isfile, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_changes_of_the_same_size_and_new_files_are_undone(workdir):
    write_tree(workdir.code, {"main.py": "forged", "pkg/data.txt": "mine", "logs/a/b.log": ""})
    workdir.restore_source()
    assert contents(workdir.code) == FILES | {"pkg/data.txt": b"mine", "logs/a/b.log": b""}
    workdir.clear_scratch()
    assert contents(workdir.code) == FILES


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_no_link_is_followed(workdir, tmp_path):
    outside = write_tree(tmp_path / "outside", {"data.txt": "kept", "other.txt": "kept"})
    (workdir.code / "pkg").rename(workdir.code / "moved")
    (workdir.code / "pkg").symlink_to(outside)
    (workdir.code / "main.py").unlink()
    (workdir.code / "main.py").symlink_to(outside / "other.txt")
    workdir.clear_scratch()
    assert contents(workdir.code) == FILES
    assert contents(outside) == {"data.txt": b"kept", "other.txt": b"kept"}


def test_only_what_was_added_counts_against_the_quota(workdir, monkeypatch):
    monkeypatch.setattr(workdirs, "SCRATCH_FILES", 2)
    write_tree(workdir.code, {"one": "", "pkg/two": ""})
    assert workdir.excess() is None
    write_tree(workdir.scratch, {"three": ""})
    assert "more than 2 files" in workdir.excess()
