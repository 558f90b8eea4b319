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

_ALWAYS_CHECKED_CALLS = 6  # of each kind in a test; after those, only calls 8, 16, 32, ...
_MAX_TYPED_ITEMS = 8  # items of a container whose types are checked
_MAX_ITEMS = 64  # fields of an object, or items of a container, that are read
_MAX_OBJECTS = 200  # objects that one search visits
_MAX_FACTS = 2000

_CONTAINERS: tuple[Any, ...] = (list, tuple, set, frozenset, deque, dict)
_METHODS = (FunctionType, staticmethod, classmethod, property)
# These read a class past any hook that a student's metaclass defines.
_mro = type.__dict__["__mro__"].__get__
_namespace = type.__dict__["__dict__"].__get__
_name = type.__dict__["__name__"].__get__
_module = type.__dict__["__module__"].__get__
_qualname = type.__dict__["__qualname__"].__get__

DeclaredType = list[dict[str, Any]]
"""The alternatives of an annotation, as `inspection/annotations.py` writes them.

If there are none, any value fits.
"""


class Observer:
    """Collects facts about the template's classes from the objects that tests use.

    A child has one observer, configured by `watch` in `inspection/review.py`. The server calls
    `saw` after each call from a test, and `report` when the test ends. Each fact is reported once.
    Every search is bounded, and objects are remembered by `id`.
    """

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
        self._classes_read: set[int] = set()
        self._last_added: dict[int, int] = {}
        """For each object, the element that a `linked` method was last given."""
        self._test_broke_types = False

    def saw(self, target: object, name: str, args: Iterable[object], result: object) -> None:
        """Note a call that a test made, and that returned."""
        key = (id(type(target)), name, id(type(result)), *map(id, map(type, args)))
        count = self._calls.get(key, 0) + 1
        self._calls[key] = count
        is_power_of_two = count.bit_count() == 1
        if count > _ALWAYS_CHECKED_CALLS and not is_power_of_two:
            return
        try:
            self._look(target, name, tuple(args), result)
        except Exception:
            # A student's thread changed the object meanwhile, or stack or memory ran out.
            return

    def report(self) -> list[list[str]] | None:
        """End a test, and return the facts that are new."""
        new = self._new
        self._new = []
        self._start_test()
        return [list(fact) for fact in sorted(new)] or None

    def _note(self, *fact: str) -> None:
        if fact not in self._facts and len(self._facts) < _MAX_FACTS:
            self._facts.add(fact)
            self._new.append(fact)

    def _look(self, target: Any, name: str, args: tuple[object, ...], result: object) -> None:
        on_class = issubclass(type(target), type)
        cls = target if on_class else type(target)
        spec = self._spec(cls)
        if spec:
            required, *declared = spec["calls"].get(name, [0])
            # What a test passes against the annotations may be stored, by no fault of the student.
            if len(args) < required or any(map(self._wrong_type, args, declared)):
                self._test_broke_types = True
            self._look_at_class(cls, spec)
            if not on_class:
                self._look_at_object(target, spec, fresh=False)
                if args and name in spec["adders"]:
                    self._look_at_links(target, spec, args[0])
        spec = self._spec(type(result))
        if spec:
            self._look_at_class(type(result), spec)
            self._look_at_object(result, spec, fresh=name == "__init__")

    def _spec(self, cls: type) -> dict[str, Any] | None:
        """Return the settings for a class, or None if it is not watched."""
        if id(cls) not in self._specs:
            found = None
            for spec in self._classes:
                if _is_class(cls, spec["module"], spec["name"]):
                    found = spec
                    break
            self._specs[id(cls)] = cls, found  # holding the class keeps its `id` from being reused
        return self._specs[id(cls)][1]

    def _look_at_class(self, cls: type, spec: dict[str, Any]) -> None:
        if id(cls) in self._classes_read:
            return
        self._classes_read.add(id(cls))
        members: dict[str, Any] = {}
        for base in reversed(_mro(cls)):
            if _module_of(base).partition(".")[0] not in sys.stdlib_module_names or base is cls:
                members.update(_with_str_keys(_namespace(base).items(), _MAX_OBJECTS))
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
            inner = self._spec(type(value))
            if inner:
                for held in self._fields(value):
                    self._note("field", inner["key"], held)

    def _check_type(
        self, spec: dict[str, Any], name: str, value: object, declared: dict[str, DeclaredType]
    ) -> None:
        if self._test_broke_types:
            return
        found = self._wrong_type(value, declared.get(name, []))
        if found:
            self._note("type", spec["key"], name, found)

    def _wrong_type(self, value: object, declared: DeclaredType) -> str:
        """Describe a value that fits no alternative, as in `list of str`, or else return "".

        `None` fits every type.
        """
        if value is None or not declared:
            return ""
        cls = type(value)
        found = _plain_name(cls)
        for alternative in declared:
            if _matches(cls, alternative):
                inner = self._wrong_item_type(value, alternative)
                if not inner:
                    return ""
                found = f"{_plain_name(cls)} {inner}"
        return found

    def _wrong_item_type(self, value: Any, alternative: dict[str, Any]) -> str:
        """Describe the wrong contents of a container, as in `of str`, or else return ""."""
        is_dict = issubclass(type(value), dict)
        if alternative.get("items"):
            found = self._wrong_type_of_all(_items(value), alternative["items"])
            if found:
                return f"keyed by {found}" if is_dict else f"of {found}"
        if is_dict and alternative.get("values"):
            found = self._wrong_type_of_all(dict.values(value), alternative["values"])
            if found:
                return f"of {found}"
        return ""

    def _wrong_type_of_all(self, items: Iterable[object], declared: DeclaredType) -> str:
        """Describe the first few items if all of them are wrong, or else return ""."""
        descriptions = []
        for item in islice(items, _MAX_TYPED_ITEMS):
            if item is not None:
                description = self._wrong_type(item, declared)
                # One stray item may be a test's, put into a container that was handed out.
                if not description:
                    return ""
                descriptions.append(description)
        return min(descriptions, default="")

    def _look_at_links(self, target: object, spec: dict[str, Any], added: object) -> None:
        """Check where the last two elements that were added to an object are kept.

        Only elements that are kept outside the nodes are reported. One that is lost fails a test.
        """
        previous = self._last_added.get(id(target))
        self._last_added[id(target)] = id(added)
        if previous is None or previous == id(added):
            return
        pair = {previous, id(added)}
        fields = self._fields(target)
        heads = [fields.get(name) for name in spec["heads"]]
        if self._may_be_in_nodes(pair, target, self._nodes(heads, spec["nodes"])):
            return
        places = {**_shared_variables(type(target)), **fields}
        holders = []
        for name, value in places.items():
            if pair <= self._reachable_ids([value], set()):
                holders.append(name)
        if holders or pair <= self._reachable_ids([target], set()):
            self._note("unlinked", spec["key"], *sorted(holders))
            if any(self._holds_side_by_side(places[name], pair) for name in holders):
                self._note("listed", spec["key"])

    def _may_be_in_nodes(
        self, pair: set[int], target: object, nodes: dict[int, list[object]]
    ) -> bool:
        if len(nodes) >= _MAX_ITEMS:
            return True  # the chain was too long to search to its end
        for held in nodes.values():
            if not pair.isdisjoint(map(id, held)):
                return True
        for held in nodes.values():
            if len(pair & self._reachable_ids(held, {*nodes, id(target)})) == 1:
                return True  # wrapped, but in a node of its own
        return False

    def _holds_side_by_side(self, holder: object, pair: set[int]) -> bool:
        """Return whether a container has the two in separate items. A head and a tail do not."""
        items = [*islice(_items(holder), _MAX_ITEMS)]
        if issubclass(type(holder), dict):
            items += islice(dict.values(cast(Any, holder)), _MAX_ITEMS)
        reached = [pair & self._reachable_ids([item], {id(holder)}) for item in items]
        return pair not in reached and pair == set().union(*reached)

    def _nodes(self, heads: list[object], declared: DeclaredType) -> dict[int, list[object]]:
        """Return what each node holds, by its `id`, for the nodes that hang from `heads`."""
        nodes: dict[int, list[object]] = {}
        while heads and len(nodes) < _MAX_ITEMS:
            node = heads.pop()
            if id(node) not in nodes and any(_matches(type(node), each) for each in declared):
                nodes[id(node)] = list(self._fields(node).values())
                heads += nodes[id(node)]
        return nodes

    def _reachable_ids(self, roots: list[object], excluded_ids: set[int]) -> set[int]:
        """Return the `id` of each object that the roots lead to through fields and containers."""
        found: set[int] = set()
        queue: deque[Any] = deque(roots)
        while queue and len(found) < _MAX_OBJECTS:
            value = queue.pop()
            if id(value) in found or id(value) in excluded_ids:
                continue
            found.add(id(value))
            if not issubclass(type(value), (type, ModuleType, FunctionType)):
                queue += islice(_items(value), _MAX_ITEMS)
                queue += self._fields(value).values()
                if issubclass(type(value), dict):
                    queue += islice(dict.values(value), _MAX_ITEMS)
        return found

    def _fields(self, target: object) -> dict[str, object]:
        """Return the fields of an object, from its `__dict__` and its slots."""
        cls = type(target)
        if id(cls) not in self._layouts:
            self._layouts[id(cls)] = cls, *_layout(cls)
        _, dictionary, slots = self._layouts[id(cls)]
        fields = {}
        if dictionary:
            fields = _with_str_keys(dict.items(dictionary.__get__(target)), _MAX_ITEMS)
        for name, slot in slots.items():
            try:
                fields[name] = slot.__get__(target)
            except AttributeError:
                continue
        return fields


def _layout(cls: type) -> tuple[Any, dict[str, Any]]:
    """Return the interpreter's own descriptors of an object's `__dict__` and of its slots."""
    dictionary = None
    slots = {}
    for base in _mro(cls):
        members = _with_str_keys(_namespace(base).items(), _MAX_OBJECTS)
        if type(members.get("__dict__")) is GetSetDescriptorType:
            dictionary = members["__dict__"]
        if "__slots__" in members:
            for name, value in members.items():
                if type(value) is MemberDescriptorType:
                    slots[name] = value
    return dictionary, slots


def _shared_variables(cls: type) -> dict[str, Any]:
    """Return the variables of a class and of its module, where its objects could keep data."""
    variables = {}
    module = sys.modules.get(_module_of(cls))
    if type(module) is ModuleType:
        variables = _with_str_keys(vars(module).items(), _MAX_OBJECTS)
    variables.update(_with_str_keys(_namespace(cls).items(), _MAX_OBJECTS))
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _with_str_keys(items: Iterable[tuple[Any, Any]], limit: int) -> dict[str, Any]:
    """Read the start of a namespace. Hashing a key of any other type could run student code."""
    return {key: value for key, value in islice(items, limit) if type(key) is str}


def _items(value: object) -> Iterable[object]:
    """Return the items of a builtin container, past any override. Other values have none."""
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


def _matches(cls: type, alternative: dict[str, Any]) -> bool:
    """Return whether a class fits one alternative of a `DeclaredType`, whatever it contains."""
    if "not" in alternative:
        return _module_of(cls) != "builtins" or _plain_name(cls) not in alternative["not"]
    for base in _mro(cls):
        if "any" in alternative:
            is_standard = _module_of(base) in ("builtins", "collections")
            if is_standard and _plain_name(base) in alternative["any"]:
                return True
        else:
            name = alternative["name"]
            # By its bare name too: a student's copy of a provided class is as good as the original.
            if _plain_name(base) == name or _is_class(base, alternative["module"], name):
                return True
    return False


def _plain_name(cls: type) -> str:
    """Return a class's name as an exact `str`. It may be stored as a student's subclass of that."""
    return str.__str__(_name(cls))
