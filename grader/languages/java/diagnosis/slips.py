"""The classic mistakes that Java's compiler lets through."""

from collections.abc import Iterator, Mapping

from grader.languages import mistakes
from grader.languages.diagnosis import Slip
from grader.languages.java.diagnosis.code import LOOPS, Code, body_of, statements_of
from grader.languages.java.inspection.source import Node

_PRIMITIVES = ("int", "long", "short", "byte", "char", "double", "float", "boolean")
_HAVE_VALUES = ("String", "Integer", "Long", "Double", "Character", "Boolean", "Short", "Float")
_LITERALS = {"STRING_LITERAL": "String", "INT_LITERAL": "int", "CHAR_LITERAL": "char"}
_GIVE_A_NEW_VALUE = ("trim", "strip", "concat", "substring", "toUpperCase", "toLowerCase")


def slips(code: Code, results: Mapping[str, str]) -> Iterator[Slip]:
    """`results` has the result type of each of the program's methods, by its name."""
    for node in code.nodes:
        if node.kind in ("EQUAL_TO", "NOT_EQUAL_TO"):
            yield from _identity(code, node, results)
            yield from _digit_for_character(code, node, results)
        elif node.kind == "VARIABLE" and node.is_under("BLOCK"):
            yield from _hidden_field(code, node)
        elif node.kind == "ASSIGNMENT":
            yield from _assignment(code, node)
            yield from _lost_nodes(code, node)
        elif node.kind == "EXPRESSION_STATEMENT":
            yield from _unused_result(code, node, results)
        elif node.kind == "EMPTY_STATEMENT" and node.is_under("IF", *LOOPS):
            yield _empty_body(code, node)
        elif node.kind == "METHOD" and node.name == "equals":
            yield from _overloaded_equals(code, node)
            yield from _unchecked_cast(code, node)
        if node.kind in LOOPS:
            yield from _early_return(code, node)
            yield from _stuck(code, node)
            yield from _changed_while_walked(code, node)
            yield from _moving_bound(code, node)


def type_of(code: Code, node: Node, results: Mapping[str, str]) -> str:
    """Return an expression's type as it is written, or nothing if that takes a compiler."""
    if node.kind in ("IDENTIFIER", "MEMBER_SELECT"):
        declaration = code.variables_at(node).get(node.name)
        return declaration.type if declaration else ""
    if node.kind == "METHOD_INVOCATION":
        name = next(each.name for each in node.children if each.role == "callee")
        if name == "charAt":
            return "char"
        return results.get(name, "String" if name in ("toString", *_GIVE_A_NEW_VALUE) else "")
    return _LITERALS.get(node.kind, "")


def _identity(code: Code, node: Node, results: Mapping[str, str]) -> Iterator[Slip]:
    left, right = node.children
    types = {type_of(code, each, results) for each in node.children}
    is_exact = any(each.kind in ("NULL_LITERAL", "BOOLEAN_LITERAL") for each in node.children)
    if is_exact or types.intersection(_PRIMITIVES) or "this" in (left.name, right.name):
        return
    symbol = code.operator_of(node)
    message = (
        f"In {code.quote(node)}, `{symbol}` asks whether these are the same object, not whether "
        "they are equal.\nUse `equals`."
    )
    negation = "!" if symbol == "!=" else ""
    repair = code.replace(
        node, f"{negation}java.util.Objects.equals({code.of(left)}, {code.of(right)})"
    )
    yield code.slip(node, message, repair, symptom="" if types.intersection(_HAVE_VALUES) else None)


def _empty_body(code: Code, semicolon: Node) -> Slip:
    message = (
        "The `;` at the end of this line is an empty body, so the block below it is not "
        "part of the statement.\nRemove the semicolon."
    )
    # A loop may do all its work in its heading. Then no block follows it.
    has_block = code.source.code[semicolon.end :].lstrip().startswith("{")
    symptom = "" if has_block or semicolon.is_under("IF") else None
    return code.slip(semicolon, message, code.replace(semicolon, ""), symptom=symptom)


def _digit_for_character(code: Code, node: Node, results: Mapping[str, str]) -> Iterator[Slip]:
    left, right = node.children
    digit = code.of(right)
    if right.kind == "INT_LITERAL" and len(digit) == 1 and type_of(code, left, results) == "char":
        message = (
            f"{code.quote(node)} compares a character with the number {digit}.\n"
            f"The digit is written `'{digit}'`."
        )
        yield code.slip(node, message, code.replace(right, f"'{digit}'"), symptom="")


def _moving_bound(code: Code, loop: Node) -> Iterator[Slip]:
    """Find a counting loop whose bound is the size of something that it takes from."""
    if loop.kind != "FOR_LOOP":
        return
    body = body_of(loop)
    for each in loop.walk():
        is_size = each.kind == "METHOD_INVOCATION" and code.of(each).endswith("size()")
        if is_size and each.end <= body.start:
            fixed = code.before(loop, f"{{ int bound_ = {code.of(each)}; ")
            repair = fixed, code.replace(each, "bound_"), code.after(loop, " }")
            takes = ("remove", "pop", "poll", loop.method.name if loop.method else "remove")
            if any(call.role == "callee" and call.name.startswith(takes) for call in body.walk()):
                yield code.slip(loop, mistakes.BOUND_MOVES.format(code.quote(each)), *repair)


def _hidden_field(code: Code, node: Node) -> Iterator[Slip]:
    field = code.fields().get(node.name)
    values = [each for each in node.children if each.role == "initializer"]
    if field and values and field.type.partition("<")[0] == node.type.partition("<")[0]:
        message = (
            f"This line declares a new local variable `{node.name}`, which hides the field, so the "
            "field is never set.\nLeave out the type."
        )
        repair = code.edit(node.start, values[0].start, f"this.{node.name} = ")
        yield code.slip(node, message, repair, symptom="NullPointer")


def _assignment(code: Code, node: Node) -> Iterator[Slip]:
    target, value = node.children
    if target.kind == "IDENTIFIER" and code.of(target) == code.of(value):
        message = (
            f"{code.quote(node)} assigns the parameter to itself, so the field is never set.\n"
            f"Write `this.{target.name}` on the left."
        )
        yield code.slip(node, message, code.before(target, "this."), symptom="")
    elif node.parent and node.is_under("PARENTHESIZED") and node.parent.is_under("IF", *LOOPS):
        message = f"{code.quote(node)} assigns, where it should compare.\nUse `==`."
        yield code.slip(node, message, code.operator(node, "=="), symptom="")
    elif value.kind == "POSTFIX_INCREMENT" and code.of(value.children[0]) == code.of(target):
        message = f"{code.quote(node)} puts the old value back, so nothing changes.\nUse only `++`."
        yield code.slip(node, message, code.replace(node, code.of(value)), symptom="")


def _lost_nodes(code: Code, assignment: Node) -> Iterator[Slip]:
    """Find a method that makes a node the head of a list, and never looks at the old head."""
    head, method = assignment.children[0], assignment.method
    if method is None or not method.type or head.name not in code.fields():
        return
    if not method.of_kind("VARIABLE"):
        return  # it takes no item: `clear` may well start a new list
    makes_a_node = any(each.kind == "NEW_CLASS" and "Node" in each.name for each in method.walk())
    if makes_a_node and [each for each in method.walk() if each.name == head.name] == [head]:
        yield code.slip(assignment, mistakes.NODES_LOST.format(code.quote(assignment)), symptom="")


def _unused_result(code: Code, statement: Node, results: Mapping[str, str]) -> Iterator[Slip]:
    (value,) = statement.children
    if value.kind == "NEW_CLASS" and value.name.endswith("Exception"):
        message = f"{code.quote(value)} makes an exception, but `throw` is missing."
        yield code.slip(value, message, code.before(value, "throw "), symptom="")
    for callee in value.of_kind("MEMBER_SELECT") if value.kind == "METHOD_INVOCATION" else ():
        is_of_strings = callee.name in _GIVE_A_NEW_VALUE and callee.name not in results
        if callee.role == "callee" and (is_of_strings or callee.name.startswith("get")):
            owner = callee.children[0]
            message = (
                f"The result of {code.quote(value)} is thrown away, so {code.quote(owner)} never "
                "changes.\nAssign the result to it."
            )
            repair = code.before(value, f"{code.of(owner)} = ")
            # A getter may be called for its check of an index, or for its effect.
            symptom = "" if is_of_strings else mistakes.NEVER_ENDS
            yield code.slip(value, message, repair, symptom=symptom)


def _overloaded_equals(code: Code, method: Node) -> Iterator[Slip]:
    siblings = method.parent.of_kind("METHOD") if method.parent else []
    taken = [
        each.type
        for other in siblings
        if other.name == "equals"
        for each in other.of_kind("VARIABLE")
    ]
    if len(taken) == 1 and taken != ["Object"]:
        message = (
            f"`equals({taken[0]})` does not override `equals(Object)`, so sets, maps and lists "
            "never call it.\nIts parameter must be an `Object`."
        )
        bridge = (
            f" public boolean equals(Object o) {{ return o instanceof {taken[0]} t && equals(t); }}"
        )
        repair = (code.after(method, bridge),)
        yield Slip(code.file, code.source.line_of(method), message, repair, "(?!)", True)


def _unchecked_cast(code: Code, method: Node) -> Iterator[Slip]:
    """Find an `equals` that takes its argument to be of its own class."""
    casts = [each for each in method.walk() if each.kind == "TYPE_CAST"]
    is_checked = any(
        each.kind == "INSTANCE_OF" or each.name == "getClass" for each in method.walk()
    )
    if casts and not is_checked:
        kind, value = map(code.of, casts[0].children)
        message = (
            f"`equals` casts `{value}` without a check, so it fails on null and on other classes.\n"
            "Return false first, unless `instanceof` holds."
        )
        opening = method.of_kind("BLOCK")[0].start + 1
        guard = code.edit(opening, opening, f"if (!({value} instanceof {kind})) return false;")
        yield Slip(code.file, code.line(casts[0]), message, (guard,), None, is_declaration=True)


def _early_return(code: Code, loop: Node) -> Iterator[Slip]:
    """Find a loop whose last `if` returns on both paths."""
    if any(each.kind in ("CONTINUE", "BREAK") for each in loop.walk()):
        return
    statements = statements_of(body_of(loop))
    for statement in statements[-1:]:
        returned = statement
        if statement.kind == "IF" and len(statement.children) == 3:
            returned = (statements_of(statement.children[2]) or [statement])[-1]
        if returned.kind == "RETURN":
            repair = code.replace(returned, ";")
            # `for (T item : items) return item;` is also a right way to take the first.
            symptom = None if statements == [returned] else ""
            yield code.slip(returned, mistakes.RETURN_IN_LOOP, repair, symptom=symptom)


def _stuck(code: Code, loop: Node) -> Iterator[Slip]:
    """Find a `while` in which nothing gives a new value to what the condition reads."""
    if loop.kind != "WHILE_LOOP":
        return
    condition, body = loop.children
    tested = [
        each.name
        for each in condition.walk()
        if each.kind == "IDENTIFIER" and each.role != "callee"
    ]
    if tested and not any(_may_change(each, tested) for each in loop.walk()):
        message = mistakes.STUCK_LOOP.format(f"`{tested[0]}`")
        yield code.slip(loop, message, symptom=mistakes.NEVER_ENDS)
    for skip in body.walk():
        steps = [each for each in body.walk() if _may_change(each, tested)]
        if skip.kind == "CONTINUE" and steps and skip.start < steps[0].start:
            message = mistakes.STUCK_AT_CONTINUE.format(f"`{tested[0]}`")
            yield code.slip(skip, message, symptom=mistakes.NEVER_ENDS)


def _may_change(node: Node, names: list[str]) -> bool:
    is_mutator = node.role == "callee" and not node.name.startswith(("get", "is", "has", "size"))
    if not (is_mutator or node.kind.endswith(("ASSIGNMENT", "CREMENT"))) or not node.children:
        return False
    return any(each.name in names for each in node.children[0].walk())


def _changed_while_walked(code: Code, loop: Node) -> Iterator[Slip]:
    if loop.kind != "ENHANCED_FOR_LOOP":
        return
    walked = loop.children[1]
    for each in body_of(loop).walk():
        if each.role == "callee" and each.name in ("remove", "add", "put") and each.children:
            changed = each.children[0]
            if code.of(walked).partition(".")[0] == code.of(changed):
                message = mistakes.CHANGED_IN_LOOP.format(code.quote(changed))
                repair = code.replace(walked, f"new java.util.ArrayList<>({code.of(walked)})")
                yield code.slip(each, message, repair, symptom="ConcurrentModification")
