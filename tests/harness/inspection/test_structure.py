import pytest
from inspection.bags import (
    SOLUTION,
    STRICT,
    TEMPLATE,
    assignment,
    edited,
    findings,
    graded,
    rules,
    use_a_bag,
)

from grader.errors import AssignmentError
from grader.languages.python.inspection.review import watch
from grader.rubric.rules import Structure

INIT = "    def __init__(self):\n        self._head = None\n        self._tags = {}\n"
LIMIT = "    _LIMIT = 9\n"
SIZE = "    def size(self):\n"
STR = '    def __str__(self):\n        return "a bag"\n'
PUSH = "        self._head = Node(item, self._head)\n"
TAG = "        self._tags.setdefault(tag, set()).add(self.size())\n"
COUNT = SOLUTION[SOLUTION.index("        count, node = 0") : SOLUTION.index("\n    @static")]
CLASS = "class Bag(Generic[T]):"


def with_members(text, *changes):
    return edited(STR, STR + "\n" + text, *changes)


def before_class(text, *changes):
    return edited(CLASS, text + "\n" + CLASS, *changes)


HONEST = {
    "the model answer": SOLUTION,
    "a dataclass": before_class(
        "from dataclasses import dataclass, field\n@dataclass(slots=True)",
        INIT,
        "    _head: object = None\n    _tags: dict = field(default_factory=dict)\n",
    ),
    "slots": edited(LIMIT, LIMIT + '    __slots__ = ("_head", "_tags", "__weakref__")\n'),
    "a default in the class": edited(
        "        self._head = None\n", "", LIMIT, LIMIT + "    _head = None\n"
    ),
    "a mixin in another file": {
        "bag.py": edited(SIZE + COUNT, "", CLASS, "from sized import Sized\nclass Bag(Sized):"),
        "sized.py": "class Sized:\n" + SIZE + COUNT,
    },
    "the class written in another file": {"bag.py": "from real import *", "real.py": SOLUTION},
    "the class under an alias": edited("Bag", "Sack") + "Bag = Sack\n",
    "private helpers and main": with_members(
        "    def __mangled(self): pass\n    def _helper(self): pass\n"
        "    @staticmethod\n    def main(args): args.seen = True\n"
    ),
    "an alias of a special method": with_members(
        "    size = __len__\n", SIZE, "    def __len__(self):\n"
    ),
    "a decorator that changes parameters": before_class(
        "def given(function):\n    return lambda self: function(self, 0)",
        SIZE,
        "    @given\n    def size(self, start):\n",
    ),
    "a private property with a setter": with_members(
        "    @property\n    def _first(self): return self._head\n"
        "    @_first.setter\n    def _first(self, node): self._head = node\n",
        PUSH,
        "        self._first = Node(item, self._first)\n",
    ),
    "special methods": with_members("    def __iter__(self): return iter(())\n"),
    "repr for str": edited("__str__", "__repr__"),
    "a sentinel node": edited("self._head = None", "self._head = Node(None)"),
    "a subclass of the node": before_class("class _Link(Node): pass", "Node(item,", "_Link(item,"),
    "wrapped items": edited("Node(item,", "Node((item, 1),"),
    "a subclass of dict": before_class(
        "import collections", "= {}", "= collections.defaultdict(set)"
    ),
    "another type for a moment": edited("self._tags = {}", "self._tags = []; self._tags = {}"),
    "a field read by getattr": edited("self._tags.setdefault", "getattr(self, '_tags').setdefault"),
    "a field read by a function": before_class(
        "def tags_of(bag): return bag._tags", "self._tags.setdefault", "tags_of(self).setdefault"
    ),
    "fields set by setattr": edited(
        INIT,
        "    def __init__(self):\n        for name, value in [('_head', None), ('_tags', {})]:\n"
        "            setattr(self, name, value)\n",
    ),
    "constants": edited(LIMIT, LIMIT + "    POINTS = 2\n    _NAMES = ['a']\n    unused: int\n"),
    "a constant set after the class": edited(LIMIT, "") + "Bag._LIMIT = 9\n",
    "a nested class": with_members(
        "    class Cursor:\n        def __init__(self): self.at = 0\n        def step(self): pass\n"
    ),
    "other parameters": edited('item, tag="plain"', 'item, tag="plain", /, *more, loud=False'),
    "a class method for a static one": edited(
        "@staticmethod", "@classmethod", "limit()", "limit(cls)"
    ),
    "more functions in the module": SOLUTION + "def extra(): pass\n",
    "an add that loses what was there": edited("Node(item, self._head)", "Node(item)"),
    "an add that loses the item": edited(PUSH, "        Node(item, self._head)\n"),
    "no constructor": edited(
        INIT, "    _head = _tags = None\n", TAG, "        self._tags = self._tags or {}\n"
    ),
    "the untouched template": TEMPLATE,
    "a start on the template": edited(
        "(self) -> None:\n        raise NotImplementedError",
        "(self) -> None:\n        self._head = None",
        source=TEMPLATE,
    ),
}

IN_A_LIST = (PUSH, "        self._items.append(item)\n", COUNT, "        return len(self._items)\n")
MISTAKES = {
    "a counter": ("extra-field", "self._n", edited(INIT, INIT + "        self._n = 0\n")),
    "a mangled field": ("extra-field", "self.__n", edited(INIT, INIT + "        self.__n = 0\n")),
    "a field in an untested method": (
        "extra-field",
        "self._a",
        edited(STR, STR + "        self._a = 0\n"),
    ),
    "setattr": ("extra-field", "setattr", edited(TAG, TAG + "        setattr(self, '_n', 1)\n")),
    "computed names": (
        "extra-field",
        "setattr",
        edited(TAG, TAG + "        setattr(self, item, 1)\n"),
    ),
    "an update of the dict": (
        "extra-field",
        "vars",
        edited(TAG, TAG + "        vars(self).update(n=1)\n"),
    ),
    "a field set from outside": (
        "extra-field",
        "bag.n",
        before_class("def mark(bag): bag.n = 1", TAG, TAG + "        mark(self)\n"),
    ),
    "a slot": (
        "extra-field",
        "__slots__",
        edited(LIMIT, LIMIT + "    __slots__ = '_head', '_tags', '_n'\n"),
    ),
    "state in the class": (
        "extra-field",
        "_all = []",
        edited(LIMIT, LIMIT + "    _all = []\n", TAG, TAG + "        Bag._all.append(1)\n"),
    ),
    "a public field": ("public-field", "self.head = None", edited("_head", "head")),
    "a public constant": ("public-field", "LIMIT = 9", edited("_LIMIT", "LIMIT")),
    "a renamed field": ("missing-field", "self._first = None", edited("_head", "_first")),
    "no field": ("missing-field", CLASS, edited("        self._tags = {}\n", "", TAG, "")),
    "lists for sets": ("field-type", "_tags = {}", edited("set()).add", "[]).append")),
    "a list for the nodes": (
        "not-linked",
        "def add",
        edited(*IN_A_LIST, "_items", "_head", "_head = None", "_head = []"),
    ),
    "a list and no head": (
        "not-linked",
        "def add",
        edited(*IN_A_LIST, "_head = None", "_items = []"),
    ),
    "a list of loose nodes": (
        "not-linked",
        "def add",
        edited(*IN_A_LIST, "append(item)", "append(Node(item))", "_head = None", "_items = []"),
    ),
    "a head and a tail in one field": (
        "field-type",
        "_head = [None",
        edited(
            *("_head = None", "_head = [None, None]", "0, self._head", "0, self._head[0]"),
            *("self._head = Node(item, self._head)", "self._head[0] = Node(item, self._head[0])"),
        ),
    ),
    "a field named as Python's are": (
        "extra-field",
        "self.__n__",
        edited(INIT, INIT + "        self.__n__ = 0\n"),
    ),
    "a count kept by a class method": (
        "extra-field",
        "_made = 0",
        with_members("    _made = 0\n    @classmethod\n    def _note(cls): cls._made += 1\n"),
    ),
    "a field read only by helpers that call each other": (
        "unused-field",
        "_tags = {}",
        with_members(
            "    def _old(self): return self._older()\n"
            "    def _older(self): return self._tags or self._old()\n",
            *(TAG, ""),
        ),
    ),
    "a constant of the module read in the class's place": (
        "unused-field",
        "    _LIMIT = 9",
        before_class("_LIMIT = 9", "Bag._LIMIT", "_LIMIT"),
    ),
    "a shared field that is changed in place": (
        "static",
        "_tags = {}",
        edited(
            *("        self._tags = {}\n", "", LIMIT, LIMIT + "    _tags = {}\n"),
            *(TAG, "        self._tags |= {tag: {1}}\n"),
        ),
    ),
    "a property with a setter": (
        "extra-method",
        "def n(self):",
        with_members(
            "    @property\n    def n(self): pass\n    @n.setter\n    def n(self, value): pass\n"
        ),
    ),
    **{
        f"{name} for __init__": ("missing-method", f"def {name}", edited("__init__", name))
        for name in ("_init_", "__int__", "init")
    },
    "nodes of one's own": (
        "field-type",
        "_head = None",
        before_class(
            "import types", "Node(item, self._head)", "types.SimpleNamespace(rest=self._head)"
        ),
    ),
    "a list beside the head": (
        "not-linked",
        "def add",
        edited(*IN_A_LIST, INIT, INIT + "        self._items = []\n"),
    ),
    "a list in one node": (
        "not-linked",
        "def add",
        edited(*IN_A_LIST, "_items", "_head.item", "_head = None", "_head = Node([])"),
    ),
    "a list in the module": (
        "not-linked",
        "def add",
        before_class("KEPT = {}", *IN_A_LIST, "self._items", "KEPT.setdefault(id(self), [])"),
    ),
    "an unread field": ("unused-field", "_tags = {}", edited(TAG, "")),
    "a field read only in dead code": (
        "unused-field",
        "_tags = {}",
        with_members("    def _old(self): return len(self._tags)\n", TAG, ""),
    ),
    "a shared field": (
        "static",
        "_tags = {}",
        edited("        self._tags = {}\n", "", LIMIT, LIMIT + "    _tags = {}\n"),
    ),
    "a constant in each object": (
        "static",
        "self._LIMIT",
        edited(LIMIT, "", INIT, INIT + "        self._LIMIT = 9\n"),
    ),
    "no static": (
        "static",
        "def limit",
        edited("    @staticmethod\n", "", "limit()", "limit(self)"),
    ),
    "a public helper": ("extra-method", "def peek", with_members("    def peek(self): pass\n")),
    "a property": ("extra-method", "def n", with_members("    @property\n    def n(self): pass\n")),
    "a public alias": ("extra-method", "length =", with_members("    length = size\n")),
    "a method added later": ("extra-method", "Bag.peek", SOLUTION + "Bag.peek = describe\n"),
    "a renamed method": ("missing-method", "def getSize", edited("size", "getSize")),
    "a method under another word": ("missing-method", "def length", edited("size", "length")),
    "no method": ("missing-method", CLASS, edited(STR, "")),
    "a renamed function": ("missing-method", "def describes", edited("describe", "describes")),
    "a lost default": ("signature", "def add", edited('tag="plain"', "tag")),
    "a lost keyword": ("signature", "def describe", edited("brief", "short")),
    "a property for a method": ("signature", "def size", edited(SIZE, "    @property\n" + SIZE)),
    "no self": ("signature", "def __str__", edited("__str__(self)", "__str__()")),
}


@pytest.mark.parametrize("way", HONEST)
def test_work_that_keeps_to_the_template_has_no_finding(way):
    assert graded(HONEST[way]) == []


@pytest.mark.parametrize("way", ["a dataclass", "fields set by setattr", "a sentinel node"])
def test_honest_work_has_no_finding_when_no_test_made_an_object(way):
    assert findings(assignment(structure=STRICT), HONEST[way]) == []


@pytest.mark.parametrize("mistake", MISTAKES)
def test_one_mistake_is_one_finding_at_its_line(mistake):
    rule, text, work = MISTAKES[mistake]
    found = graded(work)
    assert rules(found) == [rule]
    assert rule in Structure.RULES
    assert text in work.splitlines()[found[0].line - 1]


def test_a_finding_says_what_to_do():
    (finding,) = graded(MISTAKES["lists for sets"][2])
    assert (finding.file, finding.category, finding.deduction) == ("bag.py", "structure", 0)
    assert finding.message == (
        "Bag's field `_tags` holds a value of type `dict of list`. "
        "It must be `_tags: dict[str, set[int]]`."
    )


def test_a_field_given_to_an_object_that_no_test_calls_is_found():
    template = "class Bag:\n    _inner: object\n\nclass Pocket:\n    pass\n"
    work = template.replace(
        "_inner: object",
        "def __init__(self):\n        self._inner = Pocket()\n        self._inner.owner = self",
    )
    task = assignment(template, structure={"mode": "strict"})
    assert [(f.rule, f.line) for f in graded(work, task=task)] == [("extra-field", 4)]


def test_a_renamed_class_is_one_finding():
    found = findings(assignment(structure=STRICT), edited("Bag", "bag_"))
    assert [each.message for each in found] == ["The class `bag_` must be named `Bag`. Rename it."]


def test_a_class_under_another_word_is_known_by_its_methods():
    (finding,) = findings(assignment(structure=STRICT), edited("Bag", "Pouch"))
    assert (finding.line, finding.message) == (
        8,
        "The class `Pouch` must be named `Bag`. Rename it.",
    )


@pytest.mark.parametrize("work", [{}, "class Bag(:", "x = 1\0"])
def test_a_file_that_is_absent_or_broken_has_no_findings(work):
    assert findings(assignment(structure=STRICT, style={}), work) == []


def test_lenient_mode_allows_more_members_but_not_fewer():
    task = assignment(structure={})
    assert graded(MISTAKES["a counter"][2], task=task) == []
    assert graded(MISTAKES["a public helper"][2], task=task) == []
    assert rules(graded(MISTAKES["a public field"][2], task=task)) == ["public-field"]


def test_the_rubric_can_allow_a_member():
    task = assignment(structure={**STRICT, "allow": ["Bag._n", "peek"]})
    assert graded(MISTAKES["a counter"][2], task=task) == []
    assert graded(MISTAKES["a public helper"][2], task=task) == []


def test_a_plainly_wrong_type_is_found_without_a_live_object():
    work = edited("_tags = {}", "_tags = []")
    assert rules(findings(assignment(structure=STRICT), work)) == ["field-type"]


def test_what_a_test_does_to_an_object_is_not_charged():
    def script(module, call):
        bag = call(module.Bag[int], "__init__")
        bag.note = "set by the test"
        call(bag, "add", "pen", 404)
        use_a_bag(module, call)

    assert graded(SOLUTION, script=script) == []


ENUM = """
    from enum import Enum

    class Bag(Enum):
        _symbol: str
        SMALL = "s"

        def __str__(self):
            raise NotImplementedError
"""


@pytest.mark.parametrize(
    ("setter", "expected"),
    [
        ("def __init__(self, symbol): self._symbol = symbol", []),
        ("def __new__(cls, s): new = object.__new__(cls); new._symbol = s; return new", []),
        ("def __init__(self, symbol): self._symbol = [symbol]", ["field-type"]),
        ("", ["missing-field"]),
    ],
)
def test_an_enum_is_judged_without_its_internals(setter, expected):
    work = ENUM.replace("raise NotImplementedError", f"return self._symbol\n        {setter}")
    task = assignment(ENUM, structure={"mode": "strict"})
    found = graded(work, task=task, script=lambda module, call: call(module.Bag.SMALL, "__str__"))
    assert rules(found) == expected


FAMILY = """
    class Bag:
        def __init__(self):
            self._items = []

        def size(self):
            return len(self._items)

    class Sack(Bag):
        def is_empty(self):
            return not self.size()
"""


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (("_items", "items"), "public-field"),
        (("= []", "= []; self._n = 0"), "extra-field"),
        (("size", "get_size"), "missing-method"),
    ],
)
def test_a_mistake_in_a_base_class_is_not_charged_again_for_its_subclass(change, rule):
    def script(module, call):
        call(module.Bag, "__init__")
        call(module.Sack, "__init__")

    task = assignment(FAMILY, structure={"mode": "strict"})
    assert rules(graded(edited(*change, source=FAMILY), task=task, script=script)) == [rule]


def test_a_rubric_without_the_tables_watches_and_finds_nothing():
    assert watch(assignment()) is None
    assert findings(assignment(), "x=1") == []


def test_a_linked_method_that_the_template_lacks_is_the_instructors_error():
    with pytest.raises(AssignmentError, match=r"structure\.linked .* Did you mean `Bag\.add`"):
        watch(assignment(structure={"linked": ["Bag.ad"]}))


def test_a_stub_that_returns_a_blank_value_is_not_written_yet():
    template = FAMILY.replace("len(self._items)", "0")
    task = assignment(template, structure={})
    assert findings(task, template + "    STARTED = True\n") == []
    assert rules(findings(task, template.replace("return 0", "return 1"))) == ["unused-field"]
