"""The findings for modules and builtins that the rubric forbids."""

from grader.results import Finding


def forbidden_use(rule: str, what: str, file: str, line: int) -> Finding:
    """Return the finding for the first use of a forbidden thing, which `what` names."""
    message = f"This assignment forbids {what}. Write that part of the code yourself."
    return Finding(rule=rule, category="forbidden", file=file, line=line, message=message)


def computed_import(message: str, file: str, line: int) -> Finding:
    """Return the finding for an import by a computed name, which could load anything."""
    return Finding(
        rule="forbidden-import", category="forbidden", file=file, line=line, message=message
    )
