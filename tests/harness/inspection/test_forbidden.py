import pytest
from inspection.bags import assignment, findings, rules

pytestmark = pytest.mark.quick

POLICY = {
    "imports": ["itertools", "math.comb", "collections", "heapq"],
    "builtins": ["sum", "list"],
}
TASK = assignment("", forbidden=POLICY)


@pytest.mark.parametrize(
    "work",
    [
        "import itertools\nitertools.chain()\nitertools.count()",
        "import os, itertools as tools",
        "def subsets():\n    from itertools import combinations as pick",
        "from itertools import *",
        "import _heapq",
        "import importlib\nimportlib.import_module('itertools')",
        "from importlib import import_module as load\nload(name='iter' + 'tools')",
        "import importlib\nload = importlib.import_module\nNAME = 'itertools'\nload(NAME)",
        "import importlib.util\nimportlib.util.find_spec('itertools')",
        "__import__('itertools')",
        "__import__('slootreti'[::-1])",
        "import sys\nsys.modules['itertools']",
        "exec('import itertools')",
        "from math import comb",
        "from math import *\ncomb(4, 2)",
        "import math as m\nother = m\nother.comb(4, 2)",
        "import math\ngetattr(math, 'comb')",
        {"bag.py": "import tools", "tools.py": "import itertools"},
        {"bag.py": "import itertools", "itertools.py": "# never imported: the library's wins"},
    ],
)
def test_a_forbidden_import_is_one_finding_however_it_is_reached(work):
    assert rules(findings(TASK, work)) == ["forbidden-import"]


@pytest.mark.parametrize(
    "work",
    [
        "sum([1]) + sum([2])",
        "add = sum",
        "sum = sum([1])",
        "def total(items, sum=sum): return sum(items)",
        "def one():\n    sum = 0\ndef two():\n    return sum([])",
        "class Bag:\n    def sum(self): return sum([])",
        "[sum for sum in [sum]]",
        "import builtins as b\nb.sum([])",
        "from builtins import sum as add\nadd([])",
        "import builtins\ngetattr(builtins, 's' + 'um')",
        "import builtins\nvars(builtins).get('sum')",
        "__builtins__['sum']",
        "globals()['__builtins__']['sum']",
        "__import__('builtins').sum",
        "eval('sum([1])')",
        {"bag.py": "from tools import add\nadd([])", "tools.py": "add = sum"},
    ],
)
def test_a_forbidden_builtin_is_one_finding_however_it_is_reached(work):
    assert rules(findings(TASK, work)) == ["forbidden-builtin"]


@pytest.mark.parametrize(
    "work",
    [
        "# import itertools\n'sum(itertools)'",
        "import math\nmath.sqrt(4)",
        "import importlib\nimportlib.import_module('math')",
        "from collections.abc import Iterable",
        "import collections.abc\ncollections.abc.Sized",
        "def sum(items): return items and sum(items[1:])\nsum([])",
        "def total(items):\n    sum = 0\n    return lambda: sum",
        "def start():\n    global sum\n    sum = 0\ndef read(): return sum",
        "def total(sum): return sum",
        "import statistics\nstatistics.sum",
        "itertools = [1]\nitertools.append(2)",
        "def first(items: list[int]) -> list: pass",
        {"bag.py": "from tools import *\nsum([])", "tools.py": "def sum(items): pass"},
        {"bag.py": "", "scratch.py": "import itertools"},
    ],
)
def test_the_students_own_names_are_free(work):
    assert findings(TASK, work) == []


def test_the_templates_own_use_is_free_and_a_further_one_is_not():
    given = "def _given(items):\n    return sum(items)\n"
    task = assignment(given, forbidden=POLICY)
    assert findings(task, given.replace("items", "numbers")) == []
    (finding,) = findings(task, given + "def total(items):\n    return 0 + sum(items)\n")
    assert (finding.category, finding.line) == ("forbidden", 4)
