import ast
import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.files.decoding import decode_text

SOURCE = 'def greet():\n    return "café – 5 €"\n'  # noqa: RUF001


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
        (codecs.BOM_UTF8 + SOURCE.encode("cp1252"), "1252"),
        (SOURCE.replace("\n", "\r\n").encode(), "CRLF"),
        (SOURCE.replace("\n", "\r").encode(), "CR line"),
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


def test_lines_saved_by_two_editors_are_each_read_rightly():
    assert decode_text("é\n".encode() + "è\n".encode("cp1252"))[0] == "é\nè\n"


@pytest.mark.parametrize(
    ("head", "word", "saved_as"),
    [
        ("# -*- coding: latin-1 -*-", "café", "latin-1"),
        ("#!/usr/bin/python\r\n# vim: set fileencoding=cp1251 :", "мир", "cp1251"),
        ("# coding=gbk", "世界", "gbk"),
        ("# coding: utf-8", "café", "cp1252"),
        ("# coding: ascii", "café", "utf-8"),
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
