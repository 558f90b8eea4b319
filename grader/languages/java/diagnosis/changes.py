"""The small changes that may undo a mistake. One that does not compile just fails its trial."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from grader.languages import mistakes
from grader.languages.diagnosis import Change
from grader.languages.java.diagnosis.code import LOOPS, Code, body_of, loop_of, statements_of
from grader.languages.java.diagnosis.slips import type_of
from grader.languages.java.inspection.source import Node

_COMPARISONS = (
    *("LESS_THAN", "LESS_THAN_EQUAL", "GREATER_THAN", "GREATER_THAN_EQUAL"),
    *("EQUAL_TO", "NOT_EQUAL_TO"),
)
_ARITHMETIC = ("PLUS", "MINUS", "MULTIPLY", "DIVIDE", "REMAINDER")
_LENGTHS = (".size()", ".length()", ".length")
_COPIES = {"List": "ArrayList", "Set": "LinkedHashSet", "Map": "LinkedHashMap"}
_EXCEPTIONS = ("IllegalArgumentException", "NullPointerException", "IllegalStateException")
_CONFUSED = {"min": "max", "max": "min", "floor": "ceil", "ceil": "floor", "peek": "pop"}


@dataclass(frozen=True)
class Vocabulary:
    """What the student may have meant, in place of a method's name or a value."""

    results: Mapping[str, str]
    """The result type of each of the program's methods."""
    siblings: Mapping[str, Sequence[str]]
    """For each method, those of its class that take and give the same types."""
    numbers: Sequence[float]
    texts: Sequence[str]
    """The values that only the reference's file has. No message may show one."""


def changes(code: Code, vocabulary: Vocabulary) -> Iterator[Change]:
    for node in code.nodes:
        if not node.is_in_main:
            yield from _conditions(code, node)
            yield from _arithmetic(code, node, vocabulary)
            yield from _values(code, node, vocabulary)
            yield from _names(code, node, vocabulary)
            yield from _copies(code, node, vocabulary)
            yield from _statements(code, node)


def _conditions(code: Code, node: Node) -> Iterator[Change]:
    if node.kind in _COMPARISONS:
        has_null = bool(node.of_kind("NULL_LITERAL"))
        for other, message, likelihood in mistakes.OTHER_COMPARISONS[code.operator_of(node)]:
            if message == mistakes.REVERSED or not has_null:
                text = mistakes.suggesting(message.format(code.quote(node)), other)
                yield code.change(node, text, likelihood, code.operator(node, other))
        for call in node.of_kind("METHOD_INVOCATION") if has_null and loop_of(node) else ():
            for callee in call.of_kind("MEMBER_SELECT"):
                message = f"{code.quote(node)} looks one step ahead, so the loop stops one short."
                yield code.change(
                    node, message, 0.8, code.replace(call, code.of(callee.children[0]))
                )
    elif node.kind in ("CONDITIONAL_AND", "CONDITIONAL_OR"):
        edit = code.operator(node, "||" if node.kind == "CONDITIONAL_AND" else "&&")
        message = mistakes.AND_FOR_OR.format(code.quote(node), "&&", "||")
        yield code.change(node, message, 0.95, edit)
        for kept in node.children:
            message = mistakes.EXTRA_CONDITION.format(code.quote(node))
            yield code.change(node, message, 0.3, code.replace(node, code.of(kept)))
    elif node.kind == "PARENTHESIZED" and node.is_under("IF", "WHILE_LOOP"):
        (test,) = node.children
        if test.kind not in _COMPARISONS:
            edit = code.replace(test, f"!({code.of(test)})")
            yield code.change(test, mistakes.REVERSED.format(code.quote(test)), 0.45, edit)


def _arithmetic(code: Code, node: Node, vocabulary: Vocabulary) -> Iterator[Change]:
    if node.kind == "XOR":
        left, right = map(code.of, node.children)
        message = f"In {code.quote(node)}, `^` is not a power. Use `Math.pow`."
        yield code.change(node, message, 1, code.replace(node, f"(int) Math.pow({left}, {right})"))
    elif node.kind in _ARITHMETIC:
        types = [type_of(code, each, vocabulary.results) for each in node.children]
        left, right = map(code.of, node.children)
        symbol, whole = code.operator_of(node), code.quote(node)
        swapped = code.replace(node, f"({right} {symbol} {left})")
        if symbol in "-/%" or "String" in types:
            yield code.change(node, mistakes.SWAPPED.format(whole), 0.5, swapped)
        if "String" in types:
            return
        if symbol in "+-" and right == "1":
            yield code.change(node, mistakes.OFF_BY_ONE.format(whole), 1, code.replace(node, left))
        for other in mistakes.OTHER_OPERATORS[symbol]:
            edit = code.operator(node, other)
            yield code.change(node, mistakes.WRONG_OPERATOR.format(whole), 0.45, edit)
        if symbol == "*" and "2" in (left, right):
            edit = code.replace(node, f"(1 << ({right if left == '2' else left}))")
            yield code.change(node, f"{whole} multiplies, where a power is needed.", 0.7, edit)
        if symbol == "/":
            message = f"{whole} is an integer division, which drops the fraction."
            yield code.change(node, message, 0.8, code.before(node, "(double) "))
    elif node.kind == "ASSIGNMENT" and type_of(code, node.children[0], {}) in (
        "int",
        "double",
        "String",
    ):
        likelihood = 0.8 if loop_of(node) else 0.4
        message = mistakes.OVERWRITES.format(code.quote(node))
        yield code.change(node, message, likelihood, code.operator(node, "+="))
    elif node.kind == "ASSIGNMENT" and type_of(code, node.children[0], {}) == "boolean":
        if loop_of(node) and not node.of_kind("BOOLEAN_LITERAL"):
            message = f"{code.quote(node)} overwrites the earlier value: only the last counts."
            for other in ("|=", "&="):
                yield code.change(node, message, 1, code.operator(node, other))
    elif node.kind in ("PLUS_ASSIGNMENT", "MINUS_ASSIGNMENT"):
        for other in ("=", "-=") if node.kind == "PLUS_ASSIGNMENT" else ("+=",):
            message = mistakes.WRONG_OPERATOR.format(code.quote(node))
            yield code.change(node, message, 0.35, code.operator(node, other))


def _values(code: Code, node: Node, vocabulary: Vocabulary) -> Iterator[Change]:
    parent = node.parent
    if parent is None or any(each.kind == "THROW" for each in node.ancestors()):
        return
    if node.kind == "BOOLEAN_LITERAL":
        message = mistakes.WRONG_VALUE.format(code.quote(node), code.quote(parent))
        other = "false" if code.of(node) == "true" else "true"
        yield code.change(node, message, 0.5, code.replace(node, other))
    elif node.kind == "INT_LITERAL" and code.of(node).isdigit():
        number = int(code.of(node))
        wrong = mistakes.WRONG_VALUE.format(code.quote(node), code.quote(parent))
        if node.role == "initializer" and number < 2:
            wrong = mistakes.WRONG_START.format(code.quote(parent))
        for meant, likelihood in mistakes.other_numbers(number, vocabulary.numbers):
            message = f"{wrong[:-1]}: it is off by one." if abs(meant - number) == 1 else wrong
            # A count that starts at 0 is nearly always right.
            likelihood *= 0.5 if number == 0 else 1
            yield code.change(node, message, likelihood, code.replace(node, f"({meant})"))
    elif node.kind == "STRING_LITERAL":
        for other in mistakes.other_texts(code.of(node)[1:-1], vocabulary.texts):
            message = mistakes.WRONG_TEXT.format(code.quote(node))
            yield code.change(node, message, 0.35, code.replace(node, f'"{other}"'))
    elif node.is_under("METHOD_INVOCATION", "ARRAY_ACCESS") and code.of(node).endswith(_LENGTHS):
        message = mistakes.OFF_BY_ONE.format(code.quote(parent))
        yield code.change(node, message, 0.8, code.after(node, " - 1"))


def _names(code: Code, node: Node, vocabulary: Vocabulary) -> Iterator[Change]:
    """Use another method, variable or exception."""
    parent = node.parent
    if parent is None or node.method is None:
        return
    others: dict[str, float] = {}
    message = mistakes.WRONG_METHOD
    if node.role == "callee":
        others = dict.fromkeys(vocabulary.siblings.get(node.name, ()), 0.7)
        others[_CONFUSED.get(node.name, node.name)] = 0.6
    elif node.kind == "IDENTIFIER" and node.name.endswith("Exception"):
        others = dict.fromkeys(_EXCEPTIONS, 0.7)
        message = mistakes.WRONG_EXCEPTION
    elif node.kind == "IDENTIFIER" and not parent.kind.endswith("CREMENT"):
        variables = code.variables_at(node)
        if node.name in variables:
            wanted = variables[node.name].type
            others = {name: 0.33 for name, each in variables.items() if each.type == wanted}
            message = mistakes.WRONG_VARIABLE
    for other, likelihood in others.items():
        if other != node.name:
            text = mistakes.suggesting(message.format(f"`{node.name}`", code.quote(parent)), other)
            yield code.change(node, text, likelihood, code.rename(node, other))


def _copies(code: Code, node: Node, vocabulary: Vocabulary) -> Iterator[Change]:
    is_value = node.kind == "ASSIGNMENT" or (node.kind == "RETURN" and node.children)
    if not is_value or node.method is None:
        return
    value = node.children[-1]
    wanted = node.method.type if node.kind == "RETURN" else type_of(code, node.children[0], {})
    outer, _, inner = wanted.partition("<")
    kind = next((copy for name, copy in _COPIES.items() if outer.endswith(name)), None)
    if kind is None:
        return
    copied = f"new java.util.{kind}<>({code.of(value)})"
    message = mistakes.SHARED_RESULT if node.kind == "RETURN" else mistakes.SHARED_VALUE
    if value.kind in ("IDENTIFIER", "MEMBER_SELECT"):
        yield code.change(node, message.format(code.quote(node)), 1, code.replace(value, copied))
    held = next((copy for name, copy in _COPIES.items() if f"{name}<" in inner), None)
    if node.kind == "RETURN" and kind.endswith("Map") and held:
        deep = (
            f"{{ {wanted} deep = {copied}; "
            f"deep.replaceAll((k_, v_) -> new java.util.{held}<>(v_)); return deep; }}"
        )
        message = mistakes.SHALLOW_COPY.format(code.quote(node))
        yield code.change(node, message, 0.9, code.replace(node, deep))


def _statements(code: Code, node: Node) -> Iterator[Change]:
    parent = node.parent
    if parent is None or node.role != "statement":
        return
    if node.kind == "BREAK" and not node.is_under("CASE"):
        yield code.change(node, mistakes.STOPS_EARLY, 0.7, code.replace(node, ";"))
    elif node.kind == "IF" and len(node.children) == 2:
        tested = {each.name for each in node.children[0].walk()} - {""}
        changing = [
            each
            for each in node.children[1].walk()
            if each.kind.endswith(("ASSIGNMENT", "CREMENT"))
        ]
        if any(each.children[0].name in tested for each in changing):
            edit = code.edit(node.start, node.start + len("if"), "while")
            yield code.change(node, mistakes.IF_FOR_WHILE, 0.8, edit)
    elif node.kind == "EXPRESSION_STATEMENT" and parent.kind == "CASE":
        is_old_style = code.source.code[parent.start : node.start].count("->") == 0
        if is_old_style and node is parent.children[-1]:
            message = "`break` is missing, so this case falls through to the next."
            yield code.change(node, message, 0.9, code.after(node, " break;"))
    if parent.kind == "BLOCK":
        yield from _moves(code, node, parent)


def _moves(code: Code, node: Node, block: Node) -> Iterator[Change]:
    if node.kind != "EXPRESSION_STATEMENT":
        return
    whole, text = code.quote(node), code.of(node)
    index = block.children.index(node)
    removed = code.replace(node, "")
    yield code.change(node, mistakes.EXTRA_STATEMENT.format(whole), 0.2, removed)
    for following in block.children[index + 1 : index + 2]:
        if following.kind != "RETURN":
            message = mistakes.WRONG_ORDER.format(whole)
            yield code.change(node, message, 0.45, removed, code.after(following, text))
    outer = block.parent
    if outer and outer.is_under("BLOCK") and outer.kind in ("IF", *LOOPS):
        if index and node is block.children[-1]:
            message = f"{whole} is inside the braces of this block, and belongs after them."
            yield code.change(node, message, 0.55, removed, code.after(outer, text))
        if outer.kind in LOOPS and node.children[0].of_kind("INT_LITERAL", "NEW_CLASS"):
            message = mistakes.RESET_IN_LOOP.format(whole)
            yield code.change(node, message, 0.7, removed, code.before(outer, text))
    previous = block.children[index - 1]
    if index and previous.kind in ("IF", *LOOPS):
        body = body_of(previous) if previous.kind in LOOPS else previous.children[-1]
        for last in statements_of(body)[-1:]:
            message = f"{whole} is outside the braces of the block before it, and belongs inside."
            likelihood = 0.4 if body.kind == "BLOCK" else 0.9
            edits = removed, code.before(last, "{ "), code.after(last, f" {text} }}")
            if last.kind not in ("VARIABLE", "RETURN", "THROW", "BREAK", "CONTINUE"):
                yield code.change(node, message, likelihood, *edits)
