"""The small changes to one expression that may undo a mistake."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from grader.languages import mistakes
from grader.languages.diagnosis import Change, Edit
from grader.languages.python.diagnosis.code import Code, inside, parameters
from grader.languages.python.inspection.source import is_self

_MOST_VARIABLES = 8
_SYMBOLS: dict[type, str] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.BitXor: "^",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.LShift: "<<",
    ast.RShift: ">>",
}
_IDENTITY = "{} asks whether these are the same object, not whether they are equal."
_EQUALITY = "{} asks whether these are equal, not whether they are the same object."
_COMPARISONS = mistakes.OTHER_COMPARISONS | {
    "is": [("==", _IDENTITY, 0.9), ("is not", mistakes.REVERSED, 0.4)],
    "is not": [("!=", _IDENTITY, 0.9), ("is", mistakes.REVERSED, 0.4)],
    "in": [("not in", mistakes.REVERSED, 0.5)],
    "not in": [("in", mistakes.REVERSED, 0.5)],
}
_OPERATORS = {
    **{symbol: list(others) for symbol, others in mistakes.OTHER_OPERATORS.items()},
    "*": ["**", "+"],
    "**": ["*"],
    "//": ["%"],
    "%": ["//"],
    "&": ["|"],
    "|": ["&"],
    "<<": [">>"],
    ">>": ["<<"],
}
_TELLING_OPERATORS = {
    "/": ("//", "{} divides with `/`, which gives a float. For a whole number, use `//`."),
    "//": ("/", "{} divides with `//`, which rounds down. To keep the fraction, use `/`."),
    "^": ("**", "In {}, `^` is not a power. Use `**`."),
}
_CONFUSED = (
    ("min", "max"),
    ("any", "all"),
    ("int", "float"),
    ("int", "round"),
    ("str", "repr"),
    ("len", "sum"),
    ("list", "set"),
    ("list", "sorted"),
    ("append", "extend"),
    ("add", "update"),
    ("remove", "discard"),
    ("get", "pop"),
    ("keys", "values", "items"),
    ("name", "value"),
    ("upper", "lower"),
    ("readline", "readlines", "read"),
)
_EXCEPTIONS = ("ValueError", "TypeError", "IndexError", "KeyError", "FileNotFoundError")
_TEXT_FOR_A_NUMBER = r"TypeError.*str|'[\d.]+(\\n)?'"
_CONVERSIONS = {
    "str({})": ("{} is not a string. Convert it with `str`.", r"TypeError.*str"),
    "float({})": ("{} is a string, not a number. Convert it with `float`.", _TEXT_FOR_A_NUMBER),
    "int({})": ("{} is not a whole number. Convert it with `int`.", r"TypeError.*(float|str)"),
    "({}).strip()": ("{} still has its spaces or newline. Use `strip`.", r"ValueError|\\n"),
}
"""Each with its message and its symptom."""


@dataclass(frozen=True)
class Vocabulary:
    """What the student may have meant, in place of a method's name or a value."""

    siblings: dict[str, list[str]]
    """For each of the program's methods, those of its class that take as many arguments."""
    numbers: list[float]
    texts: list[str]
    """The values that only the reference's file has. No message may show one."""


def expression_changes(code: Code, vocabulary: Vocabulary) -> Iterator[Change]:
    for node in code.nodes(ast.expr):
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            continue
        if "__name__" in code.source.line(node.lineno):
            continue
        # Before Python 3.12, the parts of an f-string have no reliable position.
        if any(isinstance(each, ast.JoinedStr) for each in code.ancestors(node)):
            continue
        yield from _conditions(code, node)
        yield from _arithmetic(code, node)
        yield from _bounds(code, node)
        yield from _values(code, node, vocabulary)
        yield from _names(code, node, vocabulary)
        yield from _fields(code, node)
        yield from _calls(code, node)
        yield from _conversions(code, node)


def _conditions(code: Code, node: ast.expr) -> Iterator[Change]:
    def change(message: str, likelihood: float, text: str) -> Change:
        return code.change(
            node, message.format(code.quote(node)), likelihood, code.replace(node, text)
        )

    match node:
        case ast.Compare(first, operators, others):
            for left, operator, right in zip([first, *others], operators, others, strict=False):
                symbol = _SYMBOLS[type(operator)]
                meant = list(_COMPARISONS[symbol])
                if isinstance(right, ast.Constant) and right.value is None:
                    meant = [each for each in meant if each[1] == mistakes.REVERSED]
                elif symbol in ("==", "!=") and not isinstance(right, ast.Constant):
                    meant.append(("is" if symbol == "==" else "is not", _EQUALITY, 0.2))
                for other, message, likelihood in meant:
                    edit = code.operator(left, right, other)
                    text = mistakes.suggesting(message.format(code.quote(node)), other)
                    yield code.change(node, text, likelihood, edit)
            if isinstance(first, ast.Tuple) and isinstance(others[0], ast.Tuple):
                pairs = [each.elts for each in (first, others[0]) if len(each.elts) == 2]
                edits = [edit for pair in pairs for edit in _swap(code, *pair)]
                yield code.change(node, mistakes.SWAPPED.format(code.quote(first)), 0.8, *edits)
        case ast.BoolOp(joint, values):
            same, other = ("and", "or") if isinstance(joint, ast.And) else ("or", "and")
            operands = [code.text.operand(value) for value in values]
            message = mistakes.AND_FOR_OR.format("{}", "and", "or")
            yield change(message, 0.95, f" {other} ".join(operands))
            for index in range(len(operands)):
                kept = f" {same} ".join(operands[:index] + operands[index + 1 :])
                yield change(mistakes.EXTRA_CONDITION, 0.3, kept)
    parent = code.parent[node]
    if getattr(parent, "test", None) is node and not isinstance(node, ast.Compare):
        yield change(mistakes.REVERSED, 0.4, f"not ({code.of(node)})")
        match node:
            case ast.UnaryOp(ast.Not(), ast.Name() | ast.Attribute() as value):
                tested = f"{code.of(value)} is None"
            case ast.Name() | ast.Attribute():
                tested = f"{code.of(node)} is not None"
            case _:
                return
        yield change("{} treats 0 and empty values like None. Compare with `is None`.", 0.7, tested)


def _arithmetic(code: Code, node: ast.expr) -> Iterator[Change]:
    if not isinstance(node, ast.BinOp) or type(node.op) not in _SYMBOLS:
        return
    symbol, whole = _SYMBOLS[type(node.op)], code.quote(node)
    left, right = code.text.operand(node.left), code.text.operand(node.right)
    if symbol in ("+", "-") and right == "1":
        is_bound = isinstance(code.parent[node], ast.Call | ast.Subscript)
        message = mistakes.OFF_BY_ONE.format(code.quote_around(node) if is_bound else whole)
        yield code.change(node, message, 1, code.replace(node, left))
    if symbol in _TELLING_OPERATORS:
        other, message = _TELLING_OPERATORS[symbol]
        edit = code.operator(node.left, node.right, other)
        yield code.change(node, message.format(whole), 1, edit)
    for other in _OPERATORS.get(symbol, ()):
        edit = code.operator(node.left, node.right, other)
        message = mistakes.suggesting(mistakes.WRONG_OPERATOR.format(whole), other)
        yield code.change(node, message, 0.55, edit)
    if symbol in ("-", "/", "//", "%", "**", "<<", "+"):
        edit = code.replace(node, f"({right} {symbol} {left})")
        yield code.change(node, mistakes.SWAPPED.format(whole), 0.3 if symbol == "+" else 0.5, edit)
    regroupings = []
    if isinstance(node.right, ast.BinOp):
        regroupings.append((code.before(node, "("), code.after(node.right.left, ")")))
    if isinstance(node.left, ast.BinOp) and type(node.left.op) is not type(node.op):
        regroupings.append((code.before(node.left.right, "("), code.after(node, ")")))
    for edits in regroupings:
        yield code.change(node, mistakes.PRECEDENCE.format(whole), 0.45, *edits)


def _bounds(code: Code, node: ast.expr) -> Iterator[Change]:
    """Move a bound of a range or a slice, an index, or a length, by one."""
    likelihood = 0.9
    match node:
        case ast.Call(ast.Name("range"), bounds):
            bounds = bounds[:2]
        case ast.Subscript(_, ast.Slice(lower, upper)):
            bounds = [each for each in (lower, upper) if each]
        case ast.Subscript(_, ast.Name() | ast.Call(ast.Name("len")) as index):
            bounds, likelihood = [index], 0.4
        case ast.Compare(_, [ast.Eq() | ast.NotEq()], [ast.Name() | ast.Call() as right]):
            bounds, likelihood = [right], 0.2
        case _:
            return
    message = mistakes.OFF_BY_ONE.format(code.quote(node))
    for bound in bounds:
        is_shifted = isinstance(bound, ast.BinOp) and code.of(bound.right) == "1"
        for sign in "" if is_shifted else "+-":
            edit = code.replace(bound, f"{code.text.operand(bound)} {sign} 1")
            yield code.change(node, message, likelihood, edit)
    if isinstance(node, ast.Call) and len(bounds) == 1:
        yield code.change(node, message, 0.4, code.before(bounds[0], "1, "))


def _values(code: Code, node: ast.expr, vocabulary: Vocabulary) -> Iterator[Change]:
    parent = code.parent[node]
    if not isinstance(node, ast.Constant | ast.JoinedStr) or isinstance(parent, ast.Expr):
        return
    if any(isinstance(each, ast.Raise) for each in code.ancestors(node)):
        return
    wrong = mistakes.WRONG_VALUE.format(code.quote(node), code.quote_around(node))
    match node:
        case ast.Constant(bool(value)):
            yield code.change(node, wrong, 0.6, code.replace(node, str(not value)))
        case ast.Constant(int(number) | float(number)):
            if isinstance(parent, ast.Assign) and number in (0, 1) and not code.loop_of(node):
                wrong = mistakes.WRONG_START.format(code.quote(parent))
            for other, likelihood in mistakes.other_numbers(number, vocabulary.numbers):
                message = wrong
                if abs(other - number) == 1:
                    message = f"{wrong[:-1]}: it is off by one."
                # A count that starts at 0, or goes up by 1, is nearly always right.
                is_count = (type(parent), number) in ((ast.Assign, 0), (ast.AugAssign, 1))
                likelihood *= 0.4 if is_count else 1
                yield code.change(node, message, likelihood, code.replace(node, f"({other})"))
        case ast.Constant(str(text)):
            message = mistakes.WRONG_TEXT.format(code.quote(node))
            for other_text in mistakes.other_texts(text, vocabulary.texts):
                yield code.change(node, message, 0.4, code.replace(node, repr(other_text)))
            if text.isdigit():
                message = f"{code.quote(node)} is a string, where a number is needed."
                yield code.change(node, message, 0.5, code.replace(node, text))
            if "{" in text:
                message = f"{code.quote(node)} lacks the `f` that makes it an f-string."
                yield code.change(node, message, 1, code.before(node, "f"))
    if isinstance(parent, ast.Compare) and type(getattr(node, "value", None)) is int:
        message = f"{code.quote(parent)} compares a string with a number, which are never equal."
        yield code.change(node, message, 0.3, code.replace(node, repr(code.of(node))))


def _names(code: Code, node: ast.expr, vocabulary: Vocabulary) -> Iterator[Change]:
    """Use another variable, method, function or exception."""
    if not isinstance(node, ast.Name | ast.Attribute) or is_self(node):
        return
    name = node.id if isinstance(node, ast.Name) else node.attr
    others: dict[str, float] = {}
    message = mistakes.WRONG_METHOD
    if name.endswith(("Error", "Exception")):
        others = dict.fromkeys(_EXCEPTIONS, 0.5)
        message = mistakes.WRONG_EXCEPTION
    elif isinstance(node, ast.Name) and name in _variables(code, node):
        others = dict.fromkeys(_variables(code, node), 0.3)
        message = mistakes.WRONG_VARIABLE
    else:
        for group in _CONFUSED:
            if name in group:
                others |= dict.fromkeys(group, 0.6)
        for sibling in vocabulary.siblings.get(name, ()):
            shared_words = set(name.split("_")) & set(sibling.split("_")) - {"get", ""}
            others[sibling] = 0.8 if shared_words else 0.25
    for other, likelihood in others.items():
        if other != name:
            text = mistakes.suggesting(message.format(f"`{name}`", code.quote_around(node)), other)
            yield code.change(node, text, likelihood, code.rename(node, other))


def _fields(code: Code, node: ast.expr) -> Iterator[Change]:
    """Use a variable, another field or an item in place of one of the object's fields."""
    function = code.function_of(node)
    if not (isinstance(node, ast.Attribute) and is_self(node.value) and function):
        return
    parent = code.parent[node]
    if getattr(parent, "func", None) is node:
        return
    fields = {each.attr for each in inside(code.parent[function], ast.Attribute) if _is_set(each)}
    meant = [f"self.{each}" for each in sorted(fields - {node.attr})] + parameters(function)[1:]
    loop = code.loop_of(node)
    if loop:
        meant += _variables(code, node)
    if isinstance(loop, ast.For) and isinstance(parent, ast.Call):
        meant.insert(0, f"{code.of(node)}[{code.of(loop.target)}]")
    wrong = mistakes.WRONG_VARIABLE.format(code.quote(node), code.quote_around(node))
    for other in list(dict.fromkeys(meant))[:_MOST_VARIABLES]:
        yield code.change(node, mistakes.suggesting(wrong, other), 0.3, code.replace(node, other))


def _variables(code: Code, node: ast.expr) -> list[str]:
    """Return the local variables that have a value where a node is."""
    names = []
    for outer in code.ancestors(node):
        scope = code.source.scopes.get(outer)
        if scope and not isinstance(outer, ast.Module | ast.ClassDef):
            for name, bindings in scope.bindings.items():
                is_set = bindings[0].holds_from < (node.lineno, node.col_offset)
                if name != "self" and (is_set or isinstance(outer, ast.expr)):
                    names.append(name)
    return names[-_MOST_VARIABLES:]


def _swap(code: Code, first: ast.expr, second: ast.expr) -> tuple[Edit, Edit]:
    return code.replace(first, code.of(second)), code.replace(second, code.of(first))


def _is_set(attribute: ast.Attribute) -> bool:
    return is_self(attribute.value) and isinstance(attribute.ctx, ast.Store)


def _calls(code: Code, node: ast.expr) -> Iterator[Change]:
    match node:
        case ast.Call(ast.Attribute(_, "pop") as method, []):
            message = f"{code.quote(node)} takes from the wrong end: the last item, not the first."
            yield code.change(node, message, 0.8, code.replace(node, f"{code.of(method)}(0)"))
        case ast.Call(ast.Attribute(_, "pop") as method, [ast.Constant(0)]):
            message = f"{code.quote(node)} takes from the wrong end: the first item, not the last."
            yield code.change(node, message, 0.6, code.replace(node, f"{code.of(method)}()"))
        case ast.Call(ast.Attribute(_, "split") as method, []):
            message = f"{code.quote(node)} splits at spaces, which is the wrong separator."
            yield code.change(node, message, 0.6, code.replace(node, f"{code.of(method)}(',')"))
        case ast.Call(ast.Attribute(_, "join"), [items]):
            message = f"{code.quote(node)} can join only strings. Convert each item with `str`."
            yield code.change(
                node, message, 0.5, code.replace(items, f"map(str, ({code.of(items)}))")
            )
        case ast.Call(ast.Name("sorted" | "reversed" | "abs" | "round" | "set"), [value, *_]):
            message = f"{code.quote(node.func)} should not be used in {code.quote(node)}."
            yield code.change(node, message, 0.4, code.replace(node, f"({code.of(value)})"))
        case ast.Call(_, [first, second]) | ast.Tuple([first, second]):
            edits = _swap(code, first, second)
            yield code.change(node, mistakes.SWAPPED.format(code.quote(node)), 0.45, *edits)
        case ast.IfExp(_, first, second):
            edits = _swap(code, first, second)
            yield code.change(node, mistakes.SWAPPED.format(code.quote(node)), 0.4, *edits)
        case ast.BinOp(ast.List([item]), ast.Mult(), count) if not isinstance(item, ast.Constant):
            message = f"{code.quote(node)} repeats the same object, so all the items are shared."
            separate = f"[{code.of(item)} for _ in range({code.of(count)})]"
            yield code.change(node, message, 1, code.replace(node, separate))


def _conversions(code: Code, node: ast.expr) -> Iterator[Change]:
    parent = code.parent[node]
    is_value = isinstance(node, ast.Name | ast.Subscript | ast.Call | ast.Attribute | ast.ListComp)
    is_used = isinstance(parent, ast.BinOp | ast.Tuple | ast.Return | ast.Compare)
    is_stored = isinstance(parent, ast.Assign | ast.AugAssign)
    is_passed = isinstance(parent, ast.Call) and node in parent.args
    is_tested = getattr(parent, "test", None) is node or node in getattr(parent, "ifs", ())
    if is_value and not is_self(node) and (is_used or is_stored or is_passed or is_tested):
        for form, (message, symptom) in _CONVERSIONS.items():
            edit = code.replace(node, form.format(code.of(node)))
            text = message.format(code.quote(node))
            yield code.change(node, text, 0.6, edit, symptom=symptom)
    if isinstance(parent, ast.Compare) and isinstance(node, ast.Name | ast.Subscript | ast.Call):
        message = f"{code.quote(parent)} compares a string with a number, which are never equal."
        yield code.change(node, message, 0.1, code.replace(node, f"str({code.of(node)})"))
    if is_stored and isinstance(node, ast.ListComp):
        message = f"{code.quote(node)} is not sorted, but the code needs it in order."
        yield code.change(node, message, 0.4, code.replace(node, f"sorted({code.of(node)})"))
