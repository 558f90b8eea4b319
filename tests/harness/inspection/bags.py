"""A synthetic assignment, a linked bag, and the means to inspect variants of its solution."""

import importlib
import json
import sys
import tempfile
from pathlib import Path
from textwrap import dedent

import msgspec
from courses import write_tree

from grader.languages.interface import Observation
from grader.languages.python.child.observer import Observer
from grader.languages.python.inspection.review import inspect, watch
from grader.rubric.model import Assignment, AssignmentTable
from grader.submission import Submission

NODE = """\
class Node:
    def __init__(self, item, rest=None):
        self.item = item
        self.rest = rest
"""
TEMPLATE = '''\
from typing import ClassVar, Generic, TypeVar

from node import Node

T = TypeVar("T")


class Bag(Generic[T]):
    """Items in no order."""

    _LIMIT: ClassVar[int] = 9
    _head: "Node | None"
    _tags: dict[str, set[int]]

    def __init__(self) -> None:
        raise NotImplementedError

    def add(self, item: T, tag: str = "plain") -> None:
        raise NotImplementedError

    def size(self) -> int:
        raise NotImplementedError

    @staticmethod
    def limit() -> int:
        raise NotImplementedError

    def __str__(self) -> str:
        raise NotImplementedError


def describe(bag, *, brief=False):
    raise NotImplementedError
'''
SOLUTION = '''\
from typing import Generic, TypeVar

from node import Node

T = TypeVar("T")


class Bag(Generic[T]):
    """Items in no order."""

    _LIMIT = 9

    def __init__(self):
        self._head = None
        self._tags = {}

    def add(self, item, tag="plain"):
        self._head = Node(item, self._head)
        self._tags.setdefault(tag, set()).add(self.size())

    def size(self):
        count, node = 0, self._head
        while node:
            count, node = count + 1, node.rest
        return count

    @staticmethod
    def limit():
        return Bag._LIMIT

    def __str__(self):
        return "a bag"


def describe(bag, *, brief=False):
    return str(bag)
'''
STRICT = {"mode": "strict", "linked": ["Bag.add"]}


def edited(*changes, source=SOLUTION):
    """The source with each old text replaced by the new one that follows it."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new)
    return source


def patched(diff, source=SOLUTION):
    """The source with a diff applied. A line of `...` parts its hunks, and each must fit once."""
    source = "\n" + source
    for hunk in diff.split("\n...\n"):
        old = new = "\n"
        for line in hunk.removesuffix("\n").split("\n"):
            if not line.startswith("+"):
                old += line[2:] + "\n"
            if not line.startswith("-"):
                new += line[2:] + "\n"
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source.removeprefix("\n")


def assignment(template=TEMPLATE, **tables):
    suite = {"name": "All", "tests": ["tests"], "points": 1}
    table = {"template": "template", "submit": ["bag.py"], "suites": [suite], **tables}
    return Assignment(
        name="bags",
        rubric=Path("rubric.toml").absolute(),
        table=msgspec.convert(table, AssignmentTable),
        template={"bag.py": dedent(template).encode(), "node.py": NODE.encode()},
        reference=None,
        support={},
        data={},
        test_files={},
    )


def files_of(work):
    files = work if isinstance(work, dict) else {"bag.py": work}
    return {name: dedent(text).encode() for name, text in files.items()}


def findings(task, work, seen=()):
    return inspect(task, Submission("sample", files_of(work), {}), seen)


def rules(found):
    return [finding.rule for finding in found]


def use_a_bag(module, call):
    bag = call(module.Bag, "__init__")
    for item in ("pen", "cup", "key"):
        call(bag, "add", item)
    call(bag, "size")


def observe(task, work, script=use_a_bag):
    """Run a script on the work as the child would, and return what the observer reports."""
    observer = Observer(json.loads(json.dumps(watch(task))))

    def call(target, name, *args):
        try:
            result = target(*args) if name == "__init__" else getattr(target, name)(*args)
        except (AttributeError, TypeError, NotImplementedError):
            return None
        observer.saw(target, name, args, result)
        return result

    files = {**files_of(work), "node.py": NODE}
    with tempfile.TemporaryDirectory() as folder:
        sys.path.insert(0, str(write_tree(Path(folder), files)))
        try:
            script(importlib.import_module("bag"), call)
        finally:
            sys.path.remove(folder)
            for name in files:
                sys.modules.pop(name.removesuffix(".py"), None)
    return json.loads(json.dumps(observer.report()))


def graded(work, *, task=None, script=use_a_bag, hidden=False):
    """The structural findings, from the source and the live objects."""
    task = task or assignment(structure=STRICT)
    return findings(task, work, [Observation(observe(task, work, script), hidden)])
