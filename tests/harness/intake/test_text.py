import ast
import codecs

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from grader.files.decoding import decode, decode_text

SOURCE = 'def greet():\n    return "café – 5 €"\n'  # noqa: RUF001

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
CODE = st.sampled_from(
    ["", "x", "x = 1\r\n", 'open(path, encoding="latin-1")\n', "print(total)\n" * 400]
)
ODD_TEXT = st.sampled_from(
    ["é", "👨\u200d👩\u200d👧", "┌──┬──┐" * 9, "\x1b[0m\a\x01", "#$%^&*♠♥§¶" * 9, "# coding: gbk\n"]
)
# A leading U+FEFF is a byte-order mark, and text that is full of NULs is UTF-16.
NOISE = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"))
ANY_TEXT = st.lists(CODE | ODD_TEXT | NOISE, max_size=4).map("".join)


def value_of(text):
    """What Python makes of the text once it is stored as UTF-8."""
    return ast.parse(text.encode()).body[0].value.value


def test_clean_text_needs_no_repair():
    assert decode_text(SOURCE.encode()) == (SOURCE, None)
    assert decode_text(b"") == ("", None)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (SOURCE.encode("utf-8-sig"), "byte-order mark"),
        (codecs.BOM_UTF8 * 2 + SOURCE.encode(), "byte-order mark"),
        (SOURCE.encode("cp1252"), "1252"),
        (SOURCE.replace("\n", "\r\n").encode(), "CRLF"),
        (SOURCE.replace("\n", "\r").encode(), "CR line"),
        (codecs.BOM_UTF8 + SOURCE.encode("cp1252"), "1252"),
        (SOURCE.encode() + b"\x1a", "end-of-file"),
        *(
            ((mark + SOURCE).encode(f"utf-{width}-{order}"), f"UTF-{width}")
            for mark in ("", "\ufeff")
            for width in (16, 32)
            for order in ("le", "be")
        ),
    ],
)
def test_text_reads_the_same_however_it_was_saved(data, words):
    text, repair = decode_text(data)
    assert text == SOURCE
    assert words in repair


def test_utf_16_without_a_mark_is_recognised_in_another_script():
    source = "# Это довольно длинный комментарий\nx = 1\n"
    assert decode_text(source.encode("utf-16-le"))[0] == source


def test_a_file_that_mixes_two_encodings_is_read_in_one_and_the_note_says_which():
    data = "é\n".encode() + "è\n".encode("cp1252")
    assert decode_text(data) == (data.decode("cp1252"), "read as Windows-1252 (cp1252)")


@SEEDED
@given(ANY_TEXT, st.sampled_from(["utf-8", "utf-8-sig"]))
def test_valid_utf_8_comes_back_exactly(text, encoding):
    assert decode(text.encode(encoding)) == text


@SEEDED
@given(ANY_TEXT, st.sampled_from(["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]))
def test_utf_16_and_32_with_a_mark_come_back_exactly(text, encoding):
    assert decode(f"\ufeff{text}".encode(encoding)) == text


@SEEDED
@given(CODE, st.text(st.characters(codec="cp1252", min_codepoint=128), min_size=1), CODE)
def test_windows_1252_comes_back_exactly(before, word, after):
    text = f"{before}#{word}{after}"
    data = text.encode("cp1252")
    assume(data.decode(errors="ignore").encode() != data)  # As `Ã©`, which is also UTF-8.
    assert decode(data) == text


def test_a_stray_nul_does_not_make_utf_8_pass_for_utf_16():
    text = SOURCE.replace("5", "\0")
    assert decode(text.encode()) == text
    assert decode(f"{text}\n".encode()) == f"{text}\n"


@pytest.mark.parametrize("padding", ["", " "])
def test_a_comment_in_an_undeclared_code_page_leaves_the_code_whole(padding):
    text, repair = decode_text(f"x = 1{padding}\n# 世界、です。\ny = 2\n".encode("shift_jis"))
    assert text.startswith("x = 1")
    assert text.endswith("\ny = 2\n")
    assert repair == "read as Latin-1"


def test_the_caller_can_name_the_encodings():
    assert decode("Déjà vu".encode("mac_roman"), ["utf-8", "mac-roman"]) == "Déjà vu"


def test_bytes_that_fit_no_candidate_are_replaced():
    assert decode(b"caf\xe9", ["utf-8"]) == "caf\ufffd"


@pytest.mark.parametrize(
    ("head", "word", "saved_as"),
    [
        ("# -*- coding: latin-1 -*-", "café", "latin-1"),
        ("#!/usr/bin/python\r\n# vim: set fileencoding=cp1251 :", "мир", "cp1251"),
        ("# coding=gbk", "世界", "gbk"),
        ("# coding: utf-8", "café", "cp1252"),
        ("# coding: ascii", "café", "utf-8"),
        ("# coding: ascii", "café", "cp1252"),
        ("# coding: gbk", "一", "gbk"),  # These bytes are valid UTF-8 too.
        ("# coding: gbk", "é", "cp1252"),
        ("# coding: cp1252", "café", "utf-8-sig"),
        ("# coding: utf-16", "café", "utf-16"),
        ("# coding: ansi", "café", "cp1252"),
        ("# coding: utf-7", "a+AGE-", "ascii"),
        ("# coding: rot13", "café", "utf-8"),
        ("# coding: punycode", "a-b", "ascii"),
        ("# Huffman coding: a tree", "café", "utf-8"),
    ],
)
def test_a_coding_line_never_makes_python_misread_the_result(head, word, saved_as):
    text, _ = decode_text(f'{head}\nx = "{word}"\n'.encode(saved_as))
    assert value_of(text) == word
    assert text.count("\n") == head.count("\n") + 2


def test_a_later_comment_about_coding_is_left_alone():
    source = "x = 1\n# coding: latin-1\n"
    assert decode_text(source.encode()) == (source, None)


@given(st.sampled_from([b"", b"\xff\xfe", b"# coding: sjis\n", b"#coding:"]), st.binary())
def test_any_bytes_give_text_that_can_be_stored(head, data):
    text, _ = decode_text(head + data)
    assert b"\r" not in text.encode()
