"""The connections and cursors that tests get from `sqlite3`. This runs in the test process.

Each is an ordinary one until it is passed to the submission. Then it moves to the child, and what
stays behind acts as a proxy.
"""

import _sqlite3
from typing import Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.checks import require_int
from grader.wire.encoding import Encoder
from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS

_own = object.__getattribute__
_connect: Any = _sqlite3.connect


def install(peer: Peer) -> None:
    """Make `sqlite3.connect` return movable connections. Call this before `sqlite3` is loaded."""
    factory = type("Connection", (Connection,), {"__module__": "sqlite3", "_peer": peer})

    def connect(database: Any, *arguments: Any, **keys: Any) -> Any:
        return _connect(database, *arguments, **{"factory": factory} | keys)

    connect.__module__, connect.__qualname__ = "_sqlite3", "connect"  # it is sent by this name
    vars(_sqlite3)["connect"] = connect


def _moved_through(value: Any) -> Peer | None:
    """Return the peer that has sent a connection, or a cursor's connection, to the child."""
    connection = _own(value, "connection") if type(value) is Cursor else value
    peer: Peer = _own(connection, "_peer")
    return peer if id(connection) in peer.table.numbers else None


class Movable:
    """Forwards attribute access to the child once the connection has moved."""

    def __getattribute__(self, name: str) -> Any:
        if not name.startswith("__") and (peer := _moved_through(self)):
            return peer.get(self, name)
        return _own(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if peer := _moved_through(self):
            peer.assign(self, name, value)
        else:
            object.__setattr__(self, name, value)


def _special_method(base: Any, method: str, operation: str) -> Any:
    """Make a special method that runs on whichever side has the connection."""

    def either(self: Any, *arguments: Any) -> Any:
        if peer := _moved_through(self):
            return peer.operate(operation, self, *arguments)
        return getattr(base, method)(self, *arguments)

    return either


def _on_a_new_cursor(method: str) -> Any:
    """Make a shortcut such as `execute`. SQLite's own would not use our `Cursor`."""
    return lambda self, *arguments: getattr(self.cursor(), method)(*arguments)


class Cursor(Movable, _sqlite3.Cursor):
    """A cursor that follows its connection to the child."""

    __module__ = "sqlite3"
    __next__ = _special_method(_sqlite3.Cursor, "__next__", "next")

    def __grader_move__(self, encoder: Encoder) -> Any:
        parts = encoder.values([_own(self, "connection"), _own(self, "row_factory")])
        return encoder.define("cursor", self, *parts)


class Connection(Movable, _sqlite3.Connection):
    """A connection that can move: a file is opened again, and a database in memory is dumped."""

    __module__ = "sqlite3"
    _peer: Peer
    """Set by `install`, in a subclass."""
    __enter__ = _special_method(_sqlite3.Connection, "__enter__", "enter")
    __exit__ = _special_method(_sqlite3.Connection, "__exit__", "exit")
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
        self.row_factory = None
        self.text_factory = str
        path = self.execute("PRAGMA database_list").fetchone()[2]
        script: list[str] = []
        if not path:
            path = ":memory:"
            script += self.iterdump()
        (foreign_keys,) = self.execute("PRAGMA foreign_keys").fetchone()
        script.append(f"PRAGMA foreign_keys = {foreign_keys};")
        detect_types = int(require_int(self._detect_types))
        return encoder.define("database", self, path, detect_types, "\n".join(script), *settings)
