"""The protocol's names for special methods. They are not Python's, because Java uses them too."""

ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "matmul": "matrix-multiply",
    "truediv": "divide",
    "floordiv": "floor-divide",
    "mod": "remainder",
    "divmod": "divide-with-remainder",
    "pow": "power",
    "lshift": "shift-left",
    "rshift": "shift-right",
    "and": "and",
    "or": "or",
    "xor": "xor",
}
ORDER = {"lt": "less", "le": "at-most", "gt": "greater", "ge": "at-least"}

_SAME_NAME = (
    "hash format bytes call next reversed contains missing invert int float complex index round "
    "trunc floor ceil enter exit"
).split()

_NAMES = {
    "eq": "equals",
    "ne": "differs",
    **ORDER,
    **ARITHMETIC,
    **{f"r{short}": f"reflected-{name}" for short, name in ARITHMETIC.items()},
    **{f"i{short}": f"in-place-{name}" for short, name in ARITHMETIC.items() if short != "divmod"},
    "str": "text",
    "repr": "show",
    "bool": "truth",
    "len": "length",
    "iter": "iterate",
    "getitem": "get-item",
    "setitem": "set-item",
    "delitem": "delete-item",
    "neg": "negate",
    "pos": "positive",
    "abs": "absolute",
    "fspath": "path",
    "get": "bind",
    "set": "bind-set",
    "delete": "bind-delete",
    "set_name": "bind-name",
    "aiter": "iterate-async",
    "anext": "next-async",
    "aenter": "enter-async",
    "aexit": "exit-async",
    **{name: name for name in _SAME_NAME},
}

OPERATIONS = {f"__{short}__": name for short, name in _NAMES.items()}
"""The protocol's name for each special method: `"__len__"` gives `"length"`."""
METHODS = {name: method for method, name in OPERATIONS.items()}
"""The special method for each of the protocol's names."""
