"""This side's own copies of the libraries' things that a test passes."""

from importlib import import_module
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


def named(module: str, path: str) -> Any:
    value: Any = import_module(module)
    for name in filter(None, path.split(".")):
        value = getattr(value, name)
    return value


def logger(name: str | None) -> Any:
    return named("logging", "getLogger")(name)


def database(path: str, detect_types: int, script: str, *settings: Any) -> Any:
    # Not by `sqlite3.connect`, which the test may have patched to return this very connection.
    connection = named("sqlite3.dbapi2", "Connection")(path, detect_types=detect_types)
    connection.executescript(script)
    connection.row_factory, connection.text_factory, connection.isolation_level = settings
    return connection


def cursor(connection: Any, row_factory: Any) -> Any:
    made = connection.cursor()
    made.row_factory = row_factory
    return made
