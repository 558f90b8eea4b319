"""What an exception certainly means, where its own message does not say."""

import ast
import re
from collections.abc import Mapping

from grader.inspection.structure import namesake
from grader.languages.diagnosis import Slip
from grader.languages.mistakes import NO_SUCH_INDEX
from grader.languages.python.diagnosis.code import Code
from grader.results import Failure, Frame

_ADVICE = {
    r"'NoneType' object": "A value on this line is None.",
    r"index out of range": NO_SUCH_INDEX,
    r"^KeyError": "That key is not in the dictionary, or not yet.",
    r"^ZeroDivisionError": "Deal with the case in which there is nothing to divide by.",
    r"can only concatenate str|expected str instance": "Convert the value with `str` first.",
    r"between instances of 'str' and '(int|float)'|: '(int|float)' and 'str'": (
        "A string is not a number. Convert it with `int` or `float` first."
    ),
    r"^UnboundLocalError": "On this path, the variable has not been given a value yet.",
}


def explain(failure: Failure, codes: Mapping[str, Code]) -> Slip | None:
    own = [frame for frame in failure.traceback if frame.file in codes]
    if not own:
        return None
    deepest = own[-1]
    if re.search(r"partially initialized|circular import", failure.message):
        return _circular_import(own, codes)
    at_import = [frame for frame in own if frame.function == "<module>"]
    if at_import and _is_a_program(at_import[-1], failure, codes):
        message = (
            "This line runs whenever the file is imported, so the tests cannot load it.\n"
            'Put it under `if __name__ == "__main__":`.'
        )
        return _at(at_import[-1], message)
    if re.match("EOFError|Your code asked for more input", failure.message):
        message = (
            "Your code asked for more input than the test gives.\n"
            "Look for an `input` too many, or a loop that asks again when it should stop."
        )
        return _at(deepest, message)
    refusal = re.search(r"(The grader does not let|Your code may not) .*", failure.message)
    if refusal:
        return _at(deepest, refusal[0].replace(". ", ".\n", 1))
    module = re.search(r"No module named '(\w+)'", failure.message)
    meant = module and namesake(module[1], [code.source.module for code in codes.values()])
    if module and meant:
        return _at(deepest, f"There is no module `{module[1]}`.\nDid you mean `{meant}`?")
    for pattern, advice in _ADVICE.items():
        if re.search(pattern, failure.message):
            first_line = failure.message.partition("\n")[0]
            return Slip(deepest.file, deepest.line, f"{first_line}\n{advice}")
    return None


def _at(frame: Frame, message: str) -> Slip:
    return Slip(frame.file, frame.line, message, symptom="")


def _is_a_program(frame: Frame, failure: Failure, codes: Mapping[str, Code]) -> bool:
    """Whether the import failed in a call of a function, as the file's own program makes.

    A method's call, such as `TABLE.append(1)`, may set up what the tests need.
    """
    if "could not be loaded" not in failure.message:
        return False
    if re.search(r"\b(EOFError|SystemExit)\b", failure.message):
        return True
    for statement in codes[frame.file].source.tree.body:
        match statement:
            case ast.Expr(ast.Call(ast.Name())) if statement.lineno == frame.line:
                return True
    return False


def _circular_import(frames: list[Frame], codes: Mapping[str, Code]) -> Slip:
    """Blame the import that closes the circle or, if there is one, an import that nothing uses."""
    blamed = frames[-1]
    for frame in frames:
        source = codes[frame.file].source
        used = {name.id for name in codes[frame.file].nodes(ast.Name)}
        names = {
            each.asname or each.name for each, _ in source.imports if each.lineno == frame.line
        }
        if names and not names & used:
            blamed = frame
    files = " and ".join(dict.fromkeys(f"`{frame.file}`" for frame in frames[-2:]))
    message = (
        f"This import is circular: {files} need each other, so neither can finish loading.\n"
        "Remove the import that is not needed."
    )
    return _at(blamed, message)
