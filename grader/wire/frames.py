"""Framing: a message is a JSON object in UTF-8, sent after its length in four big-endian bytes."""

from json import JSONDecoder, encoder
from typing import Any

from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS

HEADER = 4
MAX_BYTES = 32 << 20
TOO_LARGE = f"a value is too large to pass between your code and the test ({MAX_BYTES >> 20} MB)"

Message = dict[str, Any]

# `json.dumps` builds its C encoder anew for each call, which takes longer than a short message.
_encode = vars(encoder)["c_make_encoder"](
    None,  # no check for cycles
    None,  # no `default`
    encoder.encode_basestring,
    None,  # no indent
    ":",
    ",",
    False,  # keys are not sorted
    False,  # odd keys are not skipped
    True,  # NaN is allowed
)
_decode = vars(JSONDecoder())["scan_once"]


class WireError(Exception):
    """The conversation cannot go on. The text is a clause that a student can read."""


def pack(message: Message) -> bytes:
    """Return the frame that carries a message."""
    body = "".join(_encode(message, 0)).encode("utf-8", "surrogatepass")
    if len(body) > MAX_BYTES:
        raise WireError(TOO_LARGE)
    return len(body).to_bytes(HEADER, "big") + body


def frame_size(start: bytes | bytearray) -> int:
    """Return the size of the frame that starts with these bytes, or the header's if it is cut."""
    if len(start) < HEADER:
        return HEADER
    size = int.from_bytes(start[:HEADER], "big")
    if size > MAX_BYTES:
        raise WireError("the grader's connection to your code received something unreadable")
    return HEADER + size


def unpack(frame: bytes) -> Message:
    """Return the message in a whole frame. Every message has an `op` and a list of `args`."""
    message: Message = _decode(frame[HEADER:].decode("utf-8", "surrogatepass"), 0)[0]
    if type(message["op"]) is not str or type(message["args"]) is not list:
        raise ValueError("not a message")
    return message
