"""A test's SQLite connection moves to the child when it is passed, and then acts as a proxy.

So no SQL of a submission's runs in the trusted process. This is loaded only with `sqlite3`.
"""

import _sqlite3
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.encoding import Encoder
from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

_own = object.__getattribute__
_connect: Any = _sqlite3.connect
_peer: Peer


def install(peer: Peer) -> None:
    """Call this before `sqlite3` takes its names from `_sqlite3`."""
    global _peer
    _peer = peer

    def connect(database: Any, *arguments: Any, **keys: Any) -> Any:
        return _connect(database, *arguments, **{"factory": Connection} | keys)

    connect.__module__, connect.__qualname__ = "_sqlite3", "connect"  # it crosses by this name
    vars(_sqlite3)["connect"] = connect


def _has_moved(value: Any) -> bool:
    connection = _own(value, "connection") if type(value) is Cursor else value
    return id(connection) in _peer.table.numbers


class Movable:
    def __getattribute__(self, name: str) -> Any:
        is_remote = not name.startswith("__") and _has_moved(self)
        return _peer.get(self, name) if is_remote else _own(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        (_peer.assign if _has_moved(self) else object.__setattr__)(self, name, value)


def _special(base: Any, method: str, operation: str) -> Any:
    def either(self: Any, *arguments: Any) -> Any:
        if _has_moved(self):
            return _peer.operate(operation, self, *arguments)
        return getattr(base, method)(self, *arguments)

    return either


def _on_a_new_cursor(method: str) -> Any:
    return lambda self, *arguments: getattr(self.cursor(), method)(*arguments)


class Cursor(Movable, _sqlite3.Cursor):
    __module__ = "sqlite3"
    __next__ = _special(_sqlite3.Cursor, "__next__", "next")

    def __grader_move__(self, encoder: Encoder) -> Any:
        parts = encoder.values([_own(self, "connection"), _own(self, "row_factory")])
        return encoder.define("cursor", self, *parts)


class Connection(Movable, _sqlite3.Connection):
    __module__ = "sqlite3"
    __enter__ = _special(_sqlite3.Connection, "__enter__", "enter")
    __exit__ = _special(_sqlite3.Connection, "__exit__", "exit")
    execute = _on_a_new_cursor("execute")
    executemany = _on_a_new_cursor("executemany")
    executescript = _on_a_new_cursor("executescript")

    def __init__(self, database: Any, *arguments: Any, **keys: Any) -> None:
        super().__init__(database, *arguments, **keys)
        self._detect_types = keys.get("detect_types", 0)

    def cursor(self, factory: Any = Cursor) -> Any:
        return super().cursor(factory)

    def __grader_move__(self, encoder: Encoder) -> Any:
        settings = encoder.values([self.row_factory, self.text_factory, self.isolation_level])
        self.commit()
        self.row_factory, self.text_factory = None, str
        path = self.execute("PRAGMA database_list").fetchone()[2]
        script = [] if path else [*self.iterdump()]
        script += [
            "PRAGMA foreign_keys = {};".format(*self.execute("PRAGMA foreign_keys").fetchone())
        ]
        parts = path or ":memory:", self._detect_types + 0, "\n".join(script), *settings
        return encoder.define("database", self, *parts)
