import collections.abc
import dataclasses
import inspect
import typing
from pathlib import Path
from typing import (
    Annotated, AnyStr, Awaitable, Callable, ClassVar, Concatenate, Final, Generic, List, Optional, Tuple,
    get_args, get_origin, get_type_hints,
)

import chain
import pytest
from chain import Entry, Key, Leaf, Node, P, Pair, Row, Sized, T

AT_IMPORT = get_type_hints(Row)
twice = pytest.mark.parametrize("again", [1, 2])


@twice
def test_a_generic_class(again):
    assert get_type_hints(Node) == {"count": ClassVar[int], "value": T, "next": Optional[Node[T]]}


@twice
def test_forward_references_after_a_change(again):
    hints = get_type_hints(Node(again).after)
    assert hints == {"other": Optional[Node], "return": List[Node[T]]}
    assert get_type_hints(Node.after) == hints


def test_inherited_and_annotated():
    assert list(get_type_hints(Leaf)) == ["count", "value", "next", "weight"]
    assert get_type_hints(Leaf)["weight"] is float
    assert get_type_hints(Leaf, include_extras=True)["weight"] == Annotated[float, "kg"]
    assert get_origin(get_type_hints(Leaf)["count"]) is ClassVar


def test_only_its_own_annotations():
    assert list(inspect.get_annotations(Leaf)) == list(Leaf.__annotations__) == ["weight"]


def test_generic_bases_and_variables():
    assert Node.__orig_bases__ == (Generic[T],) and Leaf.__orig_bases__ == (Node[int],)
    assert isinstance(T, typing.TypeVar) and Node.__parameters__ == (T,)
    assert (get_origin(Node[T][str]), get_args(Node[T][str])) == (Node, (str,))
    assert repr(Node[int]) == "chain.Node[int]"


def test_an_alias_makes_instances_and_subclasses():
    node = Node[int](4)
    assert type(node) is Node and node.value == 4 and node.__orig_class__ == Node[int]

    class Mine(Node[str]):
        label: str

    assert Mine("a").value == "a" and get_type_hints(Mine)["label"] is str


@twice
def test_hints_read_at_import(again):
    assert AT_IMPORT == get_type_hints(Row)
    assert get_type_hints(Entry) == {"key": Key, "node": Optional[Node[str]]}
    assert Key.__supertype__ is int


def test_a_dataclass_of_the_tests_own():
    @dataclasses.dataclass
    class Tagged(Entry):
        tag: str = "new"

    assert [field.name for field in dataclasses.fields(Tagged)] == ["key", "node", "tag"]
    assert Tagged(1).tag == "new"


def test_records_and_protocols():
    assert get_type_hints(Pair) == {"left": Leaf, "rest": Tuple[()]}
    assert typing.is_typeddict(Row) and get_type_hints(Row) == {"name": str, "pair": Pair}
    assert get_origin(Sized[int]) is Sized and not isinstance(Node(), Sized)


def test_callables():
    assert get_type_hints(chain.bind) == {
        "function": Callable[Concatenate[int, P], T],
        "return": Callable[P, Awaitable[T]],
    }


def test_a_signature():
    signature = inspect.signature(chain.pick, eval_str=True)
    assert signature.parameters["test"].annotation == collections.abc.Callable[[int], bool]
    assert signature.parameters["kind"].annotation == type[Node]
    assert signature.return_annotation == Optional[T]


def test_classes_of_a_library():
    assert get_type_hints(chain.find) == {"folder": Path, "return": Optional[Path]}


def test_a_module():
    assert get_type_hints(chain) == {"LIMIT": Final[int]}


def test_a_namespace_of_the_tests_own():
    assert get_type_hints(Node.after, localns={"Node": list})["other"] == Optional[list]
    assert get_type_hints(Leaf, vars(chain))["weight"] is float


def test_hints_as_arguments():
    assert chain.origin_of(ClassVar[int]) is ClassVar
    assert chain.origin_of(Node[int]) is Node
    assert chain.origin_of(List[AnyStr]) is list
