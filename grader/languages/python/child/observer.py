"""Watch the objects that tests create, from inside the child. Standard library only.

Nothing here may run student code, so objects are read through the descriptors of `type` and of
the builtin containers, and are never hashed, compared or given to `isinstance`.

A report is a list of facts, each a list of strings that starts with a kind and a class's key:

    ["seen", key]                     an object of the class was looked at
    ["field", key, name]              it had this field
    ["method", key, name]             the class has this method or property
    ["constant", key, name]           the class has this other attribute
    ["type", key, field, found]       the field held something else than the template declares
    ["unlinked", key, *holders]       what was added lay in these fields, not in nodes
    ["listed", key]                   and side by side in a builtin container
"""

import sys
from collections import deque
from collections.abc import Iterable
from itertools import islice
from types import (
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any, cast

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

_EAGER_LOOKS = 6  # at each kind of call in a test; after those, at calls 8, 16, 32, ...
_SAMPLE = 8  # items of a container whose types are checked
_WIDTH = 64  # fields of an object, or items of a container, that are read
_REACH = 200  # objects that one search visits
_FACTS = 2000

_CONTAINERS: tuple[Any, ...] = (list, tuple, set, frozenset, deque, dict)
_METHODS = (FunctionType, staticmethod, classmethod, property)
_mro = type.__dict__["__mro__"].__get__
_namespace = type.__dict__["__dict__"].__get__
_name = type.__dict__["__name__"].__get__
_module = type.__dict__["__module__"].__get__
_qualname = type.__dict__["__qualname__"].__get__

Declared = list[dict[str, Any]]
"""The alternatives of an annotation, as `inspection.annotations` writes them. Empty: anything."""


class Observer:
    """Collects facts on the classes that `inspection.watch` lists."""

    def __init__(self, watch: Any) -> None:
        self._classes: list[dict[str, Any]] = watch["classes"] if watch else []
        self._facts: set[tuple[str, ...]] = set()
        self._new: list[tuple[str, ...]] = []
        self._start_test()

    def _start_test(self) -> None:
        # Counted afresh, so that what is seen in a test does not depend on the tests before it.
        self._calls: dict[tuple[object, ...], int] = {}
        self._specs: dict[int, tuple[type, dict[str, Any] | None]] = {}
        self._layouts: dict[int, tuple[type, Any, dict[str, Any]]] = {}
        self._listed: set[int] = set()
        self._last_added: dict[int, int] = {}
        self._test_broke_types = False

    def saw(self, target: object, name: str, args: Iterable[object], result: object) -> None:
        """Note a call that a test made, and that returned."""
        key = (id(type(target)), name, id(type(result)), *map(id, map(type, args)))
        count = self._calls[key] = self._calls.get(key, 0) + 1
        if count > _EAGER_LOOKS and count & (count - 1):
            return
        try:
            self._look(target, name, tuple(args), result)
        except Exception:
            # A student's thread changed the object meanwhile, or stack or memory ran out.
            return

    def report(self) -> list[list[str]] | None:
        """End a test, and return the facts that are new."""
        new, self._new = self._new, []
        self._start_test()
        return [list(fact) for fact in sorted(new)] or None

    def _note(self, *fact: str) -> None:
        if fact not in self._facts and len(self._facts) < _FACTS:
            self._facts.add(fact)
            self._new.append(fact)

    def _look(self, target: Any, name: str, args: tuple[object, ...], result: object) -> None:
        on_class = issubclass(type(target), type)
        cls = target if on_class else type(target)
        if spec := self._spec(cls):
            required, *declared = spec["calls"].get(name, [0])
            # What a test passes against the annotations may be stored, by no fault of the student.
            if len(args) < required or any(map(self._misfit, args, declared)):
                self._test_broke_types = True
            self._look_at_class(cls, spec)
            if not on_class:
                self._look_at_object(target, spec, fresh=False)
                if args and name in spec["adders"]:
                    self._look_at_links(target, spec, args[0])
        if spec := self._spec(type(result)):
            self._look_at_class(type(result), spec)
            self._look_at_object(result, spec, fresh=name == "__init__")

    def _spec(self, cls: type) -> dict[str, Any] | None:
        if id(cls) not in self._specs:
            found = (spec for spec in self._classes if _is_class(cls, spec["module"], spec["name"]))
            self._specs[id(cls)] = cls, next(found, None)
        return self._specs[id(cls)][1]

    def _look_at_class(self, cls: type, spec: dict[str, Any]) -> None:
        if id(cls) in self._listed:
            return
        self._listed.add(id(cls))
        members: dict[str, Any] = {}
        for base in reversed(_mro(cls)):
            if _module_of(base).partition(".")[0] not in sys.stdlib_module_names or base is cls:
                members.update(_named(_namespace(base).items(), _REACH))
        for name, value in members.items():
            if issubclass(type(value), _METHODS):
                self._note("method", spec["key"], name)
            elif type(value) is not MemberDescriptorType and not name.endswith("_"):
                self._note("constant", spec["key"], name)
                self._check_type(spec, name, value, spec["constants"])

    def _look_at_object(self, target: object, spec: dict[str, Any], *, fresh: bool) -> None:
        self._note("seen", spec["key"])
        for name, value in self._fields(target).items():
            self._note("field", spec["key"], name)
            # A test may have assigned to a public field since the object was made.
            if fresh or name.startswith("_"):
                self._check_type(spec, name, value, spec["fields"])
            # No test calls an object that only another one holds.
            if inner := self._spec(type(value)):
                for held in self._fields(value):
                    self._note("field", inner["key"], held)

    def _check_type(
        self, spec: dict[str, Any], name: str, value: object, declared: dict[str, Declared]
    ) -> None:
        if not self._test_broke_types and (found := self._misfit(value, declared.get(name, []))):
            self._note("type", spec["key"], name, found)

    def _misfit(self, value: object, declared: Declared) -> str:
        """What the value is, such as `list of str`, if it fits no alternative. None fits all."""
        if value is None or not declared:
            return ""
        cls = type(value)
        found = str.__str__(_name(cls))
        for option in declared:
            if _is_kind(cls, option):
                inner = self._inner_misfit(value, option)
                if not inner:
                    return ""
                found = f"{str.__str__(_name(cls))} {inner}"
        return found

    def _inner_misfit(self, value: Any, option: dict[str, Any]) -> str:
        is_dict = issubclass(type(value), dict)
        for part, words in (("items", "keyed by" if is_dict else "of"), ("values", "of")):
            if not option.get(part) or (part == "values" and not is_dict):
                continue
            items = dict.values(value) if part == "values" else _items(value)
            found = []
            for item in islice(items, _SAMPLE):
                if item is not None:
                    found.append(self._misfit(item, option[part]))
                    # One stray item may be a test's, put into a container that was handed out.
                    if not found[-1]:
                        break
            if found and found[-1]:
                return f"{words} {min(found)}"
        return ""

    def _look_at_links(self, target: object, spec: dict[str, Any], added: object) -> None:
        """Report only elements that are kept elsewhere: one that is lost is the tests' matter."""
        before = self._last_added.get(id(target))
        self._last_added[id(target)] = id(added)
        if before is None or before == id(added):
            return
        fields = self._fields(target)
        nodes = self._nodes([fields.get(name) for name in spec["heads"]], spec["nodes"])
        pair = {before, id(added)}
        if len(nodes) >= _WIDTH or any(pair & set(map(id, held)) for held in nodes.values()):
            return
        for held in nodes.values():
            if len(pair & self._reach(held, {*nodes, id(target)})) == 1:
                return  # wrapped, but in a node of its own
        module = sys.modules.get(_module_of(type(target)))
        shared = dict(_named(_namespace(type(target)).items(), _REACH))
        if type(module) is ModuleType:
            shared = {**dict(_named(vars(module).items(), _REACH)), **shared}
        places = {name: value for name, value in shared.items() if not name.startswith("__")}
        places.update(fields)
        holders = [name for name, value in places.items() if pair <= self._reach([value], set())]
        if holders or pair <= self._reach([target], set()):
            self._note("unlinked", spec["key"], *sorted(holders))
            if any(self._lists(places[name], pair) for name in holders):
                self._note("listed", spec["key"])

    def _lists(self, holder: object, pair: set[int]) -> bool:
        """Whether a container holds the two apart. A pair of head and tail does not."""
        items = [*islice(_items(holder), _WIDTH)]
        if issubclass(type(holder), dict):
            items += islice(dict.values(cast(Any, holder)), _WIDTH)
        reached = [pair & self._reach([item], {id(holder)}) for item in items]
        return pair not in reached and pair == set().union(*reached)

    def _nodes(self, heads: list[object], declared: Declared) -> dict[int, list[object]]:
        """What each node holds, for the nodes that hang from `heads`."""
        nodes: dict[int, list[object]] = {}
        while heads and len(nodes) < _WIDTH:
            node = heads.pop()
            if id(node) not in nodes and any(_is_kind(type(node), each) for each in declared):
                nodes[id(node)] = list(self._fields(node).values())
                heads += nodes[id(node)]
        return nodes

    def _reach(self, roots: list[object], barred: set[int]) -> set[int]:
        found: set[int] = set()
        queue: deque[Any] = deque(roots)
        while queue and len(found) < _REACH:
            value = queue.pop()
            if id(value) in found or id(value) in barred:
                continue
            found.add(id(value))
            if not issubclass(type(value), (type, ModuleType, FunctionType)):
                queue += islice(_items(value), _WIDTH)
                queue += self._fields(value).values()
                if issubclass(type(value), dict):
                    queue += islice(dict.values(value), _WIDTH)
        return found

    def _fields(self, target: object) -> dict[str, object]:
        cls = type(target)
        if id(cls) not in self._layouts:
            self._layouts[id(cls)] = cls, *_layout(cls)
        _, dictionary, slots = self._layouts[id(cls)]
        fields = dict(_named(dict.items(dictionary.__get__(target)), _WIDTH)) if dictionary else {}
        for name, slot in slots.items():
            try:
                fields[name] = slot.__get__(target)
            except AttributeError:
                continue
        return fields


def _layout(cls: type) -> tuple[Any, dict[str, Any]]:
    """The interpreter's own descriptors of an object's `__dict__` and of its slots."""
    dictionary, slots = None, {}
    for base in _mro(cls):
        members = dict(_named(_namespace(base).items(), _REACH))
        if type(members.get("__dict__")) is GetSetDescriptorType:
            dictionary = members["__dict__"]
        if "__slots__" in members:
            slots.update({n: v for n, v in members.items() if type(v) is MemberDescriptorType})
    return dictionary, slots


def _named(items: Iterable[tuple[Any, Any]], limit: int) -> list[tuple[str, Any]]:
    return [item for item in islice(items, limit) if type(item[0]) is str]


def _items(value: object) -> Iterable[object]:
    for container in _CONTAINERS:
        if issubclass(type(value), container):
            items: Iterable[object] = container.__iter__(value)
            return items
    return ()


def _module_of(cls: type) -> str:
    module = _module(cls)
    return module if type(module) is str else ""


def _is_class(cls: type, module: str, name: str) -> bool:
    if _module_of(cls) == module and str.__eq__(_qualname(cls), name):
        return True
    # The module may only pass on a class that was written elsewhere, or under another name.
    loaded = sys.modules.get(module)
    return type(loaded) is ModuleType and vars(loaded).get(name) is cls


def _is_kind(cls: type, option: dict[str, Any]) -> bool:
    if "not" in option:
        return _module_of(cls) != "builtins" or str.__str__(_name(cls)) not in option["not"]
    if "any" in option:
        return any(
            _module_of(base) in ("builtins", "collections")
            and str.__str__(_name(base)) in option["any"]
            for base in _mro(cls)
        )
    # By its bare name too: a student's copy of a provided class is as good as the original.
    return any(
        str.__eq__(_name(base), option["name"]) or _is_class(base, option["module"], option["name"])
        for base in _mro(cls)
    )
