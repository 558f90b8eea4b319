"""Render the templates in `templates/`. Each page is one file that loads nothing else.

A page extends `base.html`, and fills the blocks `title`, `header` and `content`, and perhaps
`style` and `script`. The content security policy lets exactly that script run.
"""

import base64
import contextlib
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from grader.errors import GraderError
from grader.files.storage import cache_folder, write_file
from grader.reports.wording import name_of, place, signed, worth
from grader.results import show_points
from grader.text import clip, counted, excerpt, legible

_CODE = re.compile(r"`([^`\n]+)`")


def render(template_name: str, **context: Any) -> str:
    """The page as text. Every value in it is escaped and `legible`, unless it is `Markup`."""
    return _environment().get_template(template_name).render(context)


class _CompiledTemplates(jinja2.BytecodeCache):
    """Compiling takes far longer than rendering. A cache that does not work only costs time."""

    def _path(self, bucket: Bucket) -> Path:
        return cache_folder() / "templates" / f"{bucket.key[:16]}-{_compiler()}"

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            stored = self._path(bucket).read_bytes()
            if hashlib.sha256(stored[32:]).digest() == stored[:32]:
                bucket.bytecode_from_string(stored[32:])

    def dump_bytecode(self, bucket: Bucket) -> None:
        code = bucket.bytecode_to_string()
        with contextlib.suppress(GraderError):
            write_file(self._path(bucket), hashlib.sha256(code).digest() + code)


@cache
def _compiler() -> str:
    """Compiled code depends on these too, which Jinja does not check."""
    return hashlib.sha256(jinja2.__version__.encode() + Path(__file__).read_bytes()).hexdigest()[:8]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        bytecode_cache=_CompiledTemplates(),
        auto_reload=False,
        autoescape=True,
        finalize=_finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clip=clip,
        counted=counted,
        excerpt=excerpt,
        name_of=name_of,
        points=show_points,
        prose=_prose,
        script_hash=_script_hash,
        signed=signed,
        worth=worth,
    )
    environment.globals.update(place=place)
    return environment


def _finalize(value: object) -> object:
    return legible(value) if type(value) is str else value


def _prose(text: str, limit: int = 2000) -> Markup:
    """A message, with what it has in backticks set as code. The ticks survive a copy."""
    escaped = str(escape(legible(clip(text, limit))))
    return Markup(_CODE.sub(r"<code><i>`</i>\1<i>`</i></code>", escaped))


def _script_hash(script: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
