import os
import stat
import struct
import zipfile
import zlib

import pytest
from courses import need, write_tree
from hypothesis import given, settings
from hypothesis import strategies as st
from zip_samples import MB, METHODS, with_field, zipped

from grader.errors import InputError
from grader.files.trees import TreeLimits, read_tree, read_zip

pytestmark = pytest.mark.quick

WORK = {"a.py": b"a = 1\n", "pkg/b.py": b"b = 2\n"}
IGNORED = [
    "__MACOSX/._a.py",
    "._a.py",
    ".DS_Store",
    "Thumbs.db",
    "a.py~",
    ".a.py.swp",
    "pkg/__pycache__/b.cpython-311.pyc",
    ".ipynb_checkpoints/a-checkpoint.py",
    ".git/config",
    ".grader/template/a.py",
    ".venv/a.py",
    "venv/bin/activate",
    "my env/pyvenv.cfg",
    "my env/Lib/a.py",
    "conda/conda-meta/history",
    "conda/lib/python3.11/os.py",
]


def link(name):
    member = zipfile.ZipInfo(name)
    member.create_system, member.external_attr = 3, (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.fixture(params=["folder", "zip"])
def read(request, tmp_path):
    def read(files, /, **limits):
        if request.param == "folder":
            return read_tree(write_tree(tmp_path / "work", files), TreeLimits(**limits))
        (tmp_path / "work.zip").write_bytes(zipped(files))
        return read_tree(tmp_path / "work.zip", TreeLimits(**limits))

    return read


@pytest.fixture
def posix():
    need(os.name == "posix", "links and pipes need a POSIX system")


def test_ignored_files_are_neither_read_nor_counted(read):
    assert read(WORK | dict.fromkeys(IGNORED, b"x" * 100_000), files=2, megabytes=1) == WORK


def test_work_saved_inside_an_environment_is_kept(read):
    files = {"pyvenv.cfg": b"", "lib/os.py": b"", "bin/pip": b"", "venv/c.py": b"c"}
    assert read(WORK | files) == WORK | {"venv/c.py": b"c"}


def test_backslashes_and_accents_are_normalised(read):
    files = {"Re\u0301my 1\\a.py": b"a", "Re\u0301my 1\\__pycache__\\x": b""}
    assert read(files) == {"R\u00e9my 1/a.py": b"a"}


def test_a_lone_zip_is_opened_under_its_own_name(read):
    inner = zipped({"in.zip": zipped({"a.py": b"a"})})
    assert read({"out.zip": inner, ".DS_Store": b""}) == {"out.zip/in.zip/a.py": b"a"}


def test_a_zip_stays_shut_when_no_nesting_is_asked_for(read):
    assert read({"a.zip": b"damaged"}, nesting=0) == {"a.zip": b"damaged"}


@pytest.mark.parametrize(
    ("files", "limits", "words"),
    [
        ({"a": b"x" * MB, "b": b"x"}, {"megabytes": 1}, "too large.*1 MB"),
        ({f"{n}.py": b"" for n in range(4)}, {"files": 3}, "too many files.*3"),
        ({f"{n}.pyc": b"" for n in range(41)}, {"files": 2}, "too many files"),
        ({"d/" * 21 + "a.py": b""}, {}, "depth limit of 20"),
        ({"1.zip": zipped({"2.zip": zipped(WORK)})}, {"nesting": 1}, "zips within"),
        ({"work.rar": b"Rar!\x1a\x07\x01\0"}, {}, "RAR archive.*Hand in a zip"),
        ({"work.zip": b"7z\xbc\xaf\x27\x1c\0\4"}, {}, "7z archive"),
        ({"work.zip": b""}, {}, "`work.zip`, which is damaged"),
    ],
)
def test_what_passes_a_limit_or_cannot_be_opened_is_refused(read, files, limits, words):
    with pytest.raises(InputError, match=words):
        read(files, **limits)


def test_a_lone_file_is_a_tree_of_one(tmp_path):
    assert read_tree(write_tree(tmp_path, WORK) / "a.py") == {"a.py": WORK["a.py"]}


def test_a_zip_is_known_by_its_contents(tmp_path):
    assert read_tree(write_tree(tmp_path, {"download": zipped(WORK)}) / "download") == WORK


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere does not exist"):
        read_tree(tmp_path / "nowhere")


@pytest.mark.parametrize("target", ["../secret", "../secret/answers.py", "../absent"])
def test_a_link_that_leads_outside_is_refused(tmp_path, posix, target):
    write_tree(tmp_path, {"secret/answers.py": "canary"})
    (write_tree(tmp_path / "work", WORK) / "c.py").symlink_to(target)
    with pytest.raises(InputError, match=r"link that leads outside it: `c\.py`"):
        read_tree(tmp_path / "work")


def test_harmless_links_and_pipes_stop_nothing(tmp_path, posix):
    work = write_tree(tmp_path / "work", WORK | {".grader/t.py": b"", "venv/bin/pip": b""})
    links = {"c.py": "a.py", "loop": ".", "self": "self", "gone": "no", "t.py": ".grader/t.py"}
    links |= {"venv/bin/python": tmp_path, ".venv": tmp_path, ".#a.py": "/me@here", "p": "pipe"}
    for name, target in links.items():
        (work / name).symlink_to(target)
    os.mkfifo(work / "pipe")
    assert read_tree(work) == WORK | {"c.py": WORK["a.py"]}


def test_a_pipe_given_as_the_submission_is_refused(tmp_path, posix):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="ordinary file"):
        read_tree(tmp_path / "pipe")


def test_a_name_that_is_not_utf_8_on_disk_becomes_text(tmp_path, posix):
    write_tree(tmp_path, {os.fsdecode(b"caf\xe9.txt"): b"x"})
    assert read_tree(tmp_path) == {"café.txt": b"x"}


@pytest.mark.parametrize("method", METHODS)
def test_each_usual_compression_is_read(method):
    files = WORK | {"empty": b"", "long": bytes(range(256)) * 500}
    assert read_zip(zipped(files | {"/": b"", "pkg\\": b""}, method), "w.zip") == files


@pytest.mark.parametrize("encoding", ["cp437", "utf-8"])
def test_names_are_read_rightly_where_a_zip_does_not_give_their_encoding(encoding):
    raw = "é.py".encode(encoding)
    data = zipped({"X" * len(raw): b"a"}).replace(b"X" * len(raw), raw)
    assert read_zip(data, "w.zip") == {"é.py": b"a"}


def test_a_name_in_the_unicode_field_wins():
    member, name = zipfile.ZipInfo("__.py"), "世界.py".encode()
    member.extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(b"__.py")) + name
    assert read_zip(zipped([(member, b"a")]), "w.zip") == {"世界.py": b"a"}


def test_a_link_within_a_zip_is_followed():
    data = zipped([*WORK.items(), (link("pkg/c.py"), "../a.py"), (link("venv/bin/py"), "/bin/py")])
    assert read_zip(data, "w.zip") == WORK | {"pkg/c.py": WORK["a.py"]}


REFUSED = {
    "climbing": (zipped({"a/../../x.py": b""}), "path that leads outside"),
    "climbing on Windows": (zipped({"..\\x.py": b""}), "path that leads outside"),
    "absolute": (zipped({"/x.py": b""}), "path that leads outside"),
    "drive": (zipped({"C:\\x.py": b""}), "path that leads outside"),
    "climbing link": (zipped([(link("d/a.py"), "../../x")]), "link that leads outside"),
    "absolute link": (zipped([(link("d/a.py"), "C:\\x")]), "link that leads outside"),
    "twice": (zipped([("a.py", b"1"), ("./a.py", b"2")]), "two different files named `a.py`"),
    "long path": (zipped({"a" * 2000: b""}), "limit of 1000 characters"),
    "bomb": (zipped({"a": bytes(11 * MB)}), "ratio"),
    "encrypted": (with_field(zipped(WORK), 8, "<H", 1), "encrypted"),
    "deflate64": (with_field(zipped(WORK), 10, "<H", 9), "Deflate64"),
    "checksum": (with_field(zipped(WORK), 16, "<I", 1), "damaged"),
    "overlapping": (with_field(zipped(WORK), 20, "<I", 10**6), "overlap"),
    "cut short": (zipped(WORK)[:-30], "damaged"),
    **{
        f"understated size {method}": (
            with_field(zipped({"a": bytes(MB)}, method), 24, "<I", 10),
            "damaged",
        )
        for method in METHODS
    },
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_zip_is_refused_by_name_and_cause(case):
    data, words = REFUSED[case]
    with pytest.raises(InputError, match=rf"^w\.zip .*{words}"):
        read_zip(data, "w.zip")


def assert_sound_or_refused(data):
    try:
        tree = read_zip(data, "w.zip", TreeLimits(megabytes=1))
    except InputError as error:
        assert str(error).startswith("w.zip ")
        return
    assert sum(map(len, tree.values())) <= MB
    for path in tree:
        assert not {"", ".", ".."} & set(path.split("/"))
        assert b"\\" not in path.encode()


SEEDS = [zipped([*WORK.items(), ("é", b"x" * 99), (link("l"), "a.py")], each) for each in METHODS]
SEEDS.append(zipped({"in.zip": SEEDS[1]}, zipfile.ZIP_STORED))
PATCHES = st.binary(max_size=4) | st.sampled_from([b"\xff" * 4, bytes(4), b"PK\6\7", b"\1\0\x08\0"])


@settings(max_examples=600)
@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.integers(0, 700), PATCHES, st.booleans()), min_size=1, max_size=4),
)
def test_a_zip_damaged_anywhere_is_read_or_refused(seed, edits):
    data = bytearray(seed)
    for place, patch, insert in edits:
        start = len(data) - 1 - place % len(data)
        data[start : start + (0 if insert else len(patch))] = patch
    assert_sound_or_refused(bytes(data))


PATHS = st.lists(st.sampled_from(["a", ".", "..", "/", "\\", "C:", "é", "\0", ".zip"])).map("".join)


@settings(max_examples=200)
@given(st.lists(st.tuples(PATHS | PATHS.map(link), PATHS), max_size=4))
def test_no_name_or_link_in_a_zip_leads_outside(members):
    assert_sound_or_refused(zipped([each for each in members if each[0]]))
