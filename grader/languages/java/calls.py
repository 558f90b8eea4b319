"""Writes a test's operators as Java's methods. `==` would tell a student of Java something else."""

from grader.boundary.call_writer import CallWriter

_METHODS = {
    "equals": "{}.equals({})",
    "less": "{}.compareTo({}) < 0",
    "at-most": "{}.compareTo({}) <= 0",
    "greater": "{}.compareTo({}) > 0",
    "at-least": "{}.compareTo({}) >= 0",
    "contains": "{}.contains({})",
    "text": "{}.toString()",
    "length": "{}.size()",
    "hash": "{}.hashCode()",
}


class JavaCallWriter(CallWriter):
    """Gives calls Java's form, in the test process. `wording.py` later gives them its spelling."""

    is_python = False

    def operator(self, name: str, operands: list[str]) -> str:
        if name not in _METHODS:
            return super().operator(name, operands)
        target, *arguments = operands
        return _METHODS[name].format(self.as_receiver(target), *arguments)
