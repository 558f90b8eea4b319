"""A tar gives what a zip of the same files gives, and keeps to the same limits."""

import gzip
import io
import tarfile

import pytest
from courses import write_tree

from grader.classroom.downloads.reader import read_download
from grader.errors import InputError
from grader.files.trees import TreeLimits, read_tree

pytestmark = pytest.mark.quick


def tarred(files, links=(), kind=tarfile.SYMTYPE, mode="w:gz"):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, contents in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
        for name, target in dict(links).items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def run(data, name="lab.tar.gz", **limits):
        (tmp_path / name).write_bytes(data)
        return read_tree(tmp_path / name, TreeLimits(**limits))

    return run


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.tar.gz", "w:gz"),
        ("a.TGZ", "w:gz"),
        ("a.tar (1).gz", "w:gz"),
        ("a.tar", "w"),
        ("a.tgz", "w"),
    ],
)
def test_a_tar_is_read_without_its_ignored_files(read, name, mode):
    files = {"./lab/é.py": b"x", "lab/._é.py": b"y", "lab/.git/HEAD": b"z"}
    assert read(tarred(files, mode=mode), name) == {"lab/é.py": b"x"}


@pytest.mark.parametrize(
    ("kind", "target"), [(tarfile.SYMTYPE, "a.py"), (tarfile.LNKTYPE, "lab/a.py")]
)
def test_a_link_within_it_is_a_copy(read, kind, target):
    tree = read(tarred({"lab/a.py": b"x"}, {"lab/b.py": target}, kind))
    assert tree == {"lab/a.py": b"x", "lab/b.py": b"x"}


TWO = {"a.py": b"x" * 600, "b.py": b"y"}
REFUSED = {
    "a path that leads outside": lambda: tarred({"../a.py": b""}),
    "a link that leads outside": lambda: tarred({}, {"a.py": "../elsewhere.py"}),
    "too many files": lambda: tarred({f"{n}.py": b"" for n in range(4)}),
    "with `a.py` its size": lambda: tarred({"a.py": bytes(2**20 + 1)}),
    "is too large: its size": lambda: tarred({".git/pack": bytes(5 * 2**20)}),
    "damaged, or not a tar": lambda: gzip.compress(b"print()"),
    "Compressed file ended": lambda: tarred(TWO)[:-30],
    "it ends too soon": lambda: tarred(TWO, mode="w")[:1600],
    "impossible size": lambda: tarred({"a" * 20_000: b""}),
    "bzip2 archive": lambda: b"BZh91AY&SY",
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_tar_that_is_damaged_or_past_a_limit_is_refused(read, reason):
    with pytest.raises(InputError, match=reason):
        read(REFUSED[reason](), megabytes=1, files=3)


def test_a_tar_that_expands_too_far_is_refused(read):
    with pytest.raises(InputError, match="compression ratio"):
        read(tarred({"a.py": bytes(11 * 2**20)}))


def test_a_tar_in_a_class_is_one_student(tmp_path):
    work = tarred({"lab.py": b"x"})
    write_tree(tmp_path, {"ann.tar.gz": work, "bo.tgz": work})
    entries = read_download(tmp_path, expected=["lab.py"]).entries
    assert [(each.id, each.tree()["lab.py"]) for each in entries] == [("ann", b"x"), ("bo", b"x")]


def test_a_link_to_a_link_is_followed_in_any_order_and_a_circle_ends(read):
    tree = read(tarred({"a.py": b"x"}, {"b.py": "c.py", "c.py": "a.py", "d": "e", "e": "d"}))
    assert tree == {"a.py": b"x", "b.py": b"x", "c.py": b"x"}
