"""The adapter for `sqlite3`: a connection that a test passes moves to the child for good.

So none of a submission's SQL runs in the test process. The test's end of the move is in
`sqlite_connections.py`, which loads SQLite and is therefore imported only when a test does.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from grader.unpatched import OWN_BUILTINS
from grader.wire.libraries.adapter import Adapter

if TYPE_CHECKING:
    from grader.wire.encoding import Encoder
    from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS


class SqliteAdapter(Adapter):
    """Moves connections and cursors."""

    name = "sqlite3"
    moved_tags = ("database", "cursor")

    def before_import(self, peer: Peer) -> None:
        import_module("grader.wire.libraries.sqlite_connections").install(peer)

    def encode(self, encoder: Encoder, value: Any) -> Any:
        if hasattr(type(value), "__grader_move__"):
            return value.__grader_move__(encoder)
        return None

    def rebuild_moved(self, tag: str, values: list[Any]) -> Any:
        if tag == "database":
            return _rebuild_connection(*values)
        connection, row_factory = values
        cursor = connection.cursor()
        cursor.row_factory = row_factory
        return cursor


def _rebuild_connection(path: str, detect_types: int, script: str, *settings: Any) -> Any:
    # Not by `sqlite3.connect`, which the test may have patched to return this very connection.
    connection = import_module("sqlite3.dbapi2").Connection(path, detect_types=detect_types)
    connection.executescript(script)
    connection.row_factory, connection.text_factory, connection.isolation_level = settings
    return connection
