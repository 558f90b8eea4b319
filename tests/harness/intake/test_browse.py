"""A class's download is read with the same names, guards and bounds as a single zip."""

import struct
import zipfile
import zlib

import pytest
from courses import write_tree
from zip_samples import MB, METHODS, with_field, zipped

from grader.errors import InputError
from grader.files.browse import Part, load_parts, open_source

pytestmark = pytest.mark.quick

NOTE = "Name: Zoë Müller\nFiles:\n"


@pytest.fixture
def saved(tmp_path):
    return lambda data: write_tree(tmp_path, {"class.zip": data}) / "class.zip"


def work_of_ann(download):
    return load_parts(download, [Part("ann", "")], "ann", (".py",))


@pytest.mark.parametrize("method", METHODS)
def test_each_usual_compression_is_read(saved, method):
    files = {"ann/a.py": b"a", "bo.zip": zipped({"b.py": b"b"}), "note.txt": NOTE}
    download = saved(zipped(files, method))
    assert work_of_ann(download) == {"a.py": b"a"}
    assert list(open_source(download).open("bo.zip").files) == ["b.py"]
    assert open_source(download).text("note.txt") == NOTE


def test_a_name_in_the_unicode_field_wins(saved):
    member = zipfile.ZipInfo("ann/__.py")
    name = "ann/世界.py".encode()
    member.extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(b"ann/__.py")) + name
    assert work_of_ann(saved(zipped([(member, b"a")]))) == {"世界.py": b"a"}


@pytest.mark.parametrize("method", METHODS)
def test_a_file_that_understates_its_size_is_refused(saved, method):
    download = saved(with_field(zipped({"ann/a.py": bytes(MB)}, method), 24, "<I", 10))
    with pytest.raises(InputError, match="ann cannot be read"):
        work_of_ann(download)
    assert open_source(download).open("ann").text("a.py") == ""


def test_a_file_past_the_size_limit_is_refused_by_its_index_entry(saved):
    download = saved(with_field(zipped({"ann/a.py": b"a"}, zipfile.ZIP_BZIP2), 24, "<I", 201 * MB))
    with pytest.raises(InputError, match="too large"):
        work_of_ann(download)
    with pytest.raises(InputError, match="too large"):
        list(open_source(download).open("ann").lines("a.py"))


def test_an_unsupported_compression_is_refused(saved):
    download = saved(with_field(zipped({"ann/a.py": b"a"}), 10, "<H", 9))
    with pytest.raises(InputError, match="compressed in an unusual way"):
        work_of_ann(download)


def test_an_inner_zip_that_is_too_large_to_hold_is_refused(saved):
    download = saved(with_field(zipped({"bo.zip": b"x"}), 24, "<I", 201 * MB))
    with pytest.raises(InputError, match="cannot be opened where it lies"):
        open_source(download).open("bo.zip")


@pytest.mark.parametrize("is_zipped", [False, True])
def test_an_inner_zip_with_too_long_an_index_is_refused(saved, tmp_path, is_zipped):
    files = {"bo.zip": b"PK\1\2" * 100_001}
    download = saved(zipped(files)) if is_zipped else write_tree(tmp_path, files)
    with pytest.raises(InputError, match="too many files"):
        open_source(download).open("bo.zip")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_note_reads_the_same_however_it_was_saved(saved, encoding):
    folder = open_source(saved(zipped({"note.txt": NOTE.replace("\n", "\r\n").encode(encoding)})))
    assert folder.text("note.txt") == NOTE
    assert list(folder.lines("note.txt")) == NOTE.splitlines(keepends=True)


@pytest.mark.parametrize("padding", ["", " "])
def test_long_text_is_never_cut_within_a_character(saved, padding):
    text = NOTE + padding + "é" * (5 * MB) + "\nZoë\n"
    folder = open_source(saved(zipped({"note.txt": text})))
    assert folder.text("note.txt") == NOTE.rstrip()
    assert "".join(folder.lines("note.txt")) == text
