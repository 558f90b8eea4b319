"""Escape the lone surrogates that a submission's text can hold, and JSON cannot."""

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


def encodable(value: object) -> object:
    """Return plain data with every lone surrogate escaped."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {encodable(key): encodable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(encodable, value))
    return value
