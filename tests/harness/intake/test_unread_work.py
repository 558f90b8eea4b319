"""Work that may lie in a file that is not graded is refused, and honest partial work is not."""

import gzip
import json

import pytest
from courses import write_course, write_tree
from zip_samples import zipped

from grader import InputError, load_rubric, open_assignment, read_submission
from grader.classroom.downloads.reader import read_download
from grader.intake.reader import take_submission

pytestmark = pytest.mark.quick

FIRST = b"def first():\n    return 1\n"
SECOND = b"def second():\n    return 2\n"
STUB = b"def second():\n    pass\n"
KIT_FILES = {
    "words.gz": gzip.compress(b"words", mtime=0),
    "maps.zip": zipped({"one.map": b"#"}),
    "start.ipynb": b'{"cells": []}',
    "level.dat": b"1\n2\n",
}
NOTEBOOK = json.dumps({"cells": [{"source": SECOND.decode().splitlines(True)}]}).encode()
SIGNED_STUB = b'"""By Ann."""\n# See the notebook.\n' + STUB
PARTLY_DONE = [
    {"a.py": FIRST},
    *({"a.py": FIRST, "b.py": stub} for stub in (STUB, SIGNED_STUB, b"\n")),
]


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    template = {"a.py": "def first():\n    pass\n", "b.py": STUB} | KIT_FILES
    reference = {"a.py": FIRST, "b.py": SECOND}
    rubric = write_course(tmp_path_factory.mktemp("course"), reference, template=template)
    return open_assignment(load_rubric(rubric), "stats")


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("hw.tgz", gzip.compress(SECOND)),
        ("hw.tar.zst", b"\x28\xb5\x2f\xfd"),
        ("picture.png", gzip.compress(SECOND)),
        ("hw.zip", zipped({"hw.ipynb": NOTEBOOK})),
        ("hw.zip", zipped({".hw/b.py": SECOND})),
        ("hw.jar", zipped({"b.py": SECOND})),
        ("hw.ipynb", NOTEBOOK),
        (".hw.ipynb", NOTEBOOK),
        ("hw.json", NOTEBOOK),
        ("start.ipynb", NOTEBOOK),
        ("b.pyw", SECOND),
        ("answers", SECOND),
        ("answers.md", b"    " + SECOND),
        ("answers.docx", zipped({"word/document.xml": SECOND})),
        ("b.py.pdf", b"%PDF"),
        ("b.py.bak", SECOND),
        ("b.pyc", b"\0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_may_hold_the_rest_is_named_unless_all_is_done(assignment, path, data):
    for work in PARTLY_DONE:
        with pytest.raises(InputError, match=f"may lie in `{path}"):
            take_submission("work", work | {path: data}, assignment)
    done = {"a.py": FIRST, "b.py": SECOND}
    assert take_submission("work", done | {path: data}, assignment).files["b.py"] == SECOND


def test_a_zip_with_the_rest_of_the_work_is_not_passed_over_for_the_template(assignment):
    tree = {"a.py": FIRST, "b.py": STUB, "rest.zip": zipped({"b.py": SECOND})}
    with pytest.raises(InputError, match=r"may lie in `rest\.zip/b\.py`"):
        take_submission("work", tree, assignment)


@pytest.mark.parametrize("work", PARTLY_DONE)
def test_partly_done_work_beside_harmless_files_is_graded(assignment, work):
    harmless = KIT_FILES | {
        "level.dat": b"1\r\n2\r\n",
        "README.md": b"I could not write\n\n" + STUB,
        "notes.txt": b"second is hard",
        "shot.PNG": b"\x89PNG",
        "essay.pdf": b"%PDF",
        "scratch.py": b"print(1)",
        "a.py~": b"def first(): ...",
        ".gitignore": b"*.pyc",
        ".git/HEAD": b"ref",
        "__pycache__/b.pyc": b"\0",
        "tests/test_visible.py": b"import b",
        "kit.zip": zipped(KIT_FILES | {"b.py": STUB}),
    }
    assert take_submission("work", work | harmless, assignment).files["a.py"] == FIRST


def test_a_document_alone_may_be_a_printout_of_the_work(assignment):
    with pytest.raises(InputError, match=r"may lie in `homework\.pdf`"):
        take_submission("work", {"homework.pdf": b"%PDF"}, assignment)


@pytest.mark.parametrize("beside", [{}, {"b.py": STUB}])
def test_a_dot_named_wrapper_is_noticed_however_the_work_is_read(assignment, tmp_path, beside):
    files = {".hw/a.py": FIRST, ".hw/b.py": SECOND} | beside
    everybody = {f"ann/{path}": data for path, data in files.items()}
    everybody |= {"bob.zip": zipped(files), "cy/hw.zip": zipped(files)}
    folder = write_tree(tmp_path / "class", everybody)
    (tmp_path / "class.zip").write_bytes(zipped(everybody))
    for name in ("ann", "bob.zip", "cy"):
        with pytest.raises(InputError, match=r"may lie in `.*\.hw/`"):
            read_submission(folder / name, assignment)
    for source in (folder, tmp_path / "class.zip"):
        entries = read_download(source, expected=["a.py", "b.py"]).entries
        assert len(entries) == 3
        for entry in entries:
            with pytest.raises(InputError, match=r"may lie in `.*\.hw/`"):
                take_submission(entry.id, entry.tree(), assignment)


@pytest.mark.parametrize(("module", "path"), [("b", "b/__init__.py"), ("more", "more.py")])
def test_a_helper_that_holds_a_missing_files_work_is_no_zero(assignment, module, path):
    tree = {"a.py": f"import {module}\n".encode() + FIRST, path: SECOND}
    with pytest.raises(InputError, match=f"`b.py` is missing, and the work may lie in `{path}`"):
        take_submission("ann", tree, assignment)
