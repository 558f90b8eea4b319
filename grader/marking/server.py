"""Start and stop the web server of `grader mark`."""

import contextlib
import getpass
import logging
import os
import secrets
import socket
import threading
import webbrowser
import zlib
from pathlib import Path
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from grader.errors import GraderError, InputError
from grader.files.size_limits import MB
from grader.marking.editor import LARGEST_SUPPLY_MB
from grader.marking.open_class import OpenClass
from grader.marking.publisher import Publisher
from grader.marking.routes import create_app

_LOOPBACK = "127.0.0.1"
_USUAL_PORTS = range(20_000, 30_000)
_LARGEST_REQUEST = 4 * LARGEST_SUPPLY_MB * MB
_LONGEST_MARKER = 60


class MarkingServer:
    """A marking page that is being served, in threads of its own, at `url`.

    Use it in a `with` statement, or call `close`, which also brings the gradebook up to date.
    """

    url: str
    """It holds the token, so whoever has it on this machine can mark."""
    marker: str

    def __init__(self, folder: Path, marker: str, port: int | None) -> None:
        opened = OpenClass(folder, marker)
        listener = _listen(folder, port)
        port = listener.getsockname()[1]
        token = secrets.token_urlsafe(24)
        self.url = f"http://{_LOOPBACK}:{port}/?token={token}"
        self.marker = marker
        self._publisher = Publisher(opened)
        self._channels: dict[int, Any] = {}
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._server: Any = create_server(
            create_app(opened, self._publisher, token, port),
            map=self._channels,
            sockets=[listener],
            max_request_body_size=_LARGEST_REQUEST,
            # Past these sizes waitress uses temporary files, which a full disk would deny it.
            inbuf_overflow=_LARGEST_REQUEST,
            outbuf_overflow=_LARGEST_REQUEST,
        )
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()
        self._publisher.start()
        self._closed = threading.Event()

    def wait(self) -> None:
        """Return once Ctrl-C is pressed, or another thread closes the server."""
        with contextlib.suppress(KeyboardInterrupt):
            while not self._closed.wait(1):  # On Windows, Ctrl-C cannot end a longer wait.
                pass

    def close(self) -> None:
        """Raises `GraderError` if the reports cannot be written. The marks are safe even so."""
        if self._closed.is_set():
            return
        self._closed.set()
        self._server.task_dispatcher.shutdown()
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._channels))
        self._thread.join()
        self._publisher.stop()
        if self._publisher.problem:
            raise GraderError(f"{self._publisher.problem} The marks themselves are saved.")

    def __enter__(self) -> "MarkingServer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def mark(
    folder: Path | str,
    *,
    marker: str | None = None,
    port: int | None = None,
    browser: bool = True,
) -> MarkingServer:
    """Serve the page on which a class folder is marked by hand, and open it in the `browser`.

    It returns at once: `wait` on the server, and `close` it. `marker` is the name under which the
    marks are saved, by default the login name. A `port` of 0 is any that is free.
    """
    marker = " ".join((_login_name() if marker is None else marker).split())
    if not 0 < len(marker) <= _LONGEST_MARKER or not marker.isprintable():
        raise InputError(f"Give --marker a name of 1 to {_LONGEST_MARKER} printable characters.")
    server = MarkingServer(Path(folder).resolve(), marker, port)
    if browser:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
    return server


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


def _listen(folder: Path, port: int | None) -> socket.socket:
    """A folder gets the same port each time, because a browser keeps unsaved text by the port."""
    if port is None:
        usual = _USUAL_PORTS[zlib.crc32(os.fsencode(folder)) % len(_USUAL_PORTS)]
        with contextlib.suppress(OSError):
            return socket.create_server((_LOOPBACK, usual))
    try:
        return socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {reason}. Choose another.") from error
