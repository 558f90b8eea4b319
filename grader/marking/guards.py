"""Refuse every request that is not the marker's own, and every file that is not the class's."""

import re
import secrets
from pathlib import Path

from flask import Flask, Response, abort, request

# The reports, and nothing of `.grader/` or `marks/`.
_SERVED = re.compile(
    r"index\.html|gradebook\.csv|similarity\.(html|csv)|gaps\.(html|json)|test_gaps\.py"
    r"|students/[^/\0]+/(report|feedback)\.html"
)
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_REPORT_POLICY = "frame-ancestors 'none'"  # A report carries the rest of its policy itself.


def guard(app: Flask, token: str, port: int) -> None:
    """Check each request to `app`, and add the headers that confine each response."""
    # Another host is a web site whose name has been pointed at this machine.
    hosts = (f"127.0.0.1:{port}", f"localhost:{port}")

    @app.before_request
    def refuse_strangers() -> None:
        host = request.headers.get("Host", "")
        if host not in hosts:
            abort(403, "This page is served only to this machine, under its own address.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "Another site may not use this page.")
        # No cookie holds the token, because a browser sends cookies to every port of a host.
        given = (request.view_args or {}).get("token") or request.args.get("token", "")
        if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            abort(403, "Open the whole address that `grader mark` printed when it last started.")

    @app.after_request
    def confine(response: Response) -> Response:
        is_report = request.endpoint == "class_file"
        response.headers["Content-Security-Policy"] = _REPORT_POLICY if is_report else _PAGE_POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        return response


def served_file(folder: Path, name: str) -> Path:
    """The path of one of the class's reports. Any other name, or a link outwards, is not found."""
    if not _SERVED.fullmatch(name):
        abort(404)
    path = (folder / name).resolve()
    if not path.is_relative_to(folder) or not path.is_file():
        abort(404)
    return path
