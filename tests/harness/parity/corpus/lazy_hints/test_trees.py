import annotationlib
import dataclasses
import inspect
import typing
from annotationlib import Format
from typing import get_args, get_origin, get_type_hints
from unittest import mock

import pytest
import trees
from trees import Job, Nested, Number, Pair, Tree


@pytest.mark.parametrize("again", [1, 2])
def test_a_class(again):
    (T,) = Tree.__type_params__
    assert get_type_hints(Tree) == {"value": T, "left": Tree[T] | None}
    assert annotationlib.get_annotations(Tree) == Tree.__annotations__ == get_type_hints(Tree)
    assert get_type_hints(Tree.copy) == {"return": typing.Self}


def test_type_parameters():
    (T,) = Tree.__type_params__
    assert T.__bound__ is Number and T.__default__ is int
    T, Rest = trees.first.__type_params__
    assert T.__default__ is typing.NoDefault
    assert get_type_hints(trees.first)["items"] == tuple[T, *Rest]
    assert trees.first.__annotations__["more"] == tuple[int, *tuple[str, ...]]
    assert get_args(trees.first.__annotations__["return"]) == (T, type(None))


def test_type_statements():
    assert isinstance(Number, typing.TypeAliasType) and Number.__value__ == int | float
    assert get_origin(Pair[int]) is Pair
    assert Nested.__value__ == Number | list[Nested]


def test_as_text():
    assert annotationlib.get_annotations(Tree, format=Format.STRING)["left"] == "Tree[T] | None"
    assert get_type_hints(trees.rounded, format=Format.STRING)["context"] == "Context"
    signature = inspect.signature(trees.rounded, annotation_format=Format.STRING)
    assert signature.return_annotation == "Pair[int]"


def test_an_undefined_name():
    with pytest.raises(NameError):
        get_type_hints(Job)
    hints = annotationlib.get_annotations(Job, format=Format.FORWARDREF)
    assert hints["size"] == Number | None and hints["context"].__forward_arg__ == "Context"
    assert isinstance(dataclasses.fields(Job)[1].type, annotationlib.ForwardRef)


def test_the_annotate_function():
    assert list(Tree.__annotate__(Format.VALUE)) == ["value", "left"]


def test_a_mock_of_a_function_with_an_undefined_name():
    with mock.patch("trees.rounded", autospec=True, return_value=3):
        assert trees.rounded(1, None) == 3


def test_a_callback_with_an_undefined_name():
    def double(number: Undefined) -> int:
        return 2 * number

    assert trees.call(double) == 2
