"""Refuse work whose own module has the name of one in the standard library.

The library's would be imported in its place, and every test would fail for no fault in the code.
"""

import posixpath
import re
from collections.abc import Mapping

from grader.errors import InputError
from grader.files.decoding import decode_text

_TOP_LEVEL_NAME = re.compile(r"^(?:(?:class|def|async def) +(\w+)|(\w+) *[:=])", re.MULTILINE)


def refuse_if_relied_on(
    name: str, shadowed: Mapping[str, str], pool: Mapping[str, bytes], users: Mapping[str, bytes]
) -> None:
    """Raise `InputError` if the source in `users` uses something that such a module defines.

    `name` is the submission's. `shadowed` has each module's place in `pool`, by its path. A file
    that only happens to have such a name, and defines nothing that is used, is let pass.
    """
    if not shadowed:
        return
    words: set[str] = set()
    for data in users.values():
        words.update(re.findall(r"\w+", decode_text(data)[0]))
    for path, place in shadowed.items():
        defined = _TOP_LEVEL_NAME.findall(decode_text(pool[place])[0])
        if not words.isdisjoint(map("".join, defined)):
            module = posixpath.splitext(place.partition("/")[0])[0]
            raise InputError(
                f"In {name}, the work uses its own `{path}`, but `{module}` is the name of a "
                "module of the standard library, so nothing was graded. Give it another name, "
                "and change the imports to match."
            )
