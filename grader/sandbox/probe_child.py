"""The other end of the self-test: runs the snippets that `probe.py` sends. Runs in the child."""

import json
from typing import Any


def serve(read_fd: int, write_fd: int) -> None:
    """Answer each JSON line of source with its `result`, or with the name of its exception."""
    names: dict[str, Any] = {}
    with open(read_fd, "rb") as requests, open(write_fd, "wb") as replies:
        for line in requests:
            try:
                exec(json.loads(line), names)
                result = names.pop("result", None)
            except Exception as error:
                result = type(error).__name__
            replies.write(json.dumps(result).encode() + b"\n")
            replies.flush()
