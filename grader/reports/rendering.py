"""Render the templates in `templates/`. Each page is one file that loads nothing else.

A page extends `base.html`, and fills the blocks `title`, `header` and `content`, and perhaps
`style` and `script`. The content security policy lets exactly that script run.
"""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from grader.filler import FILLERS
from grader.reports.score_breakdown import correction_label
from grader.reports.template_cache import TemplateCache
from grader.reports.wording import (
    failed_hidden_rules,
    failed_subtests,
    name_of,
    place,
    signed,
    worth,
)
from grader.results import show_points
from grader.text import clip, counted, excerpt, legible, percentage

_IN_BACKTICKS = re.compile(r"`([^`\n]+)`")


def render(template_name: str, **context: Any) -> str:
    """Return the page. Every value in it is escaped and `legible`, unless it is `Markup`."""
    return environment().get_template(template_name).render(context)


@cache
def environment() -> jinja2.Environment:
    """Return the loader, the escaping and the filters that all pages share."""
    shared = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        bytecode_cache=TemplateCache(),
        auto_reload=False,
        autoescape=True,
        finalize=_finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shared.filters.update(
        clip=clip,
        correction_label=correction_label,
        counted=counted,
        excerpt=excerpt,
        name_of=name_of,
        percentage=percentage,
        points=show_points,
        prose=_prose,
        script_hash=_script_hash,
        signed=signed,
        worth=worth,
    )
    shared.globals.update(
        failed_hidden_rules=failed_hidden_rules,
        failed_subtests=failed_subtests,
        fillers=FILLERS,
        place=place,
    )
    return shared


def _finalize(value: object) -> object:
    """Jinja passes each value through this before it escapes and prints it."""
    if type(value) is str:  # not `Markup`, which is a subclass
        return legible(value)
    return value


def _prose(text: str, limit: int = 2000) -> Markup:
    """Set what a message has in backticks as code. The backticks are unseen, but are copied."""
    escaped = str(escape(legible(clip(text, limit))))
    return Markup(_IN_BACKTICKS.sub(r"<code><i>`</i>\1<i>`</i></code>", escaped))


def _script_hash(script: str) -> str:
    """Name a script as the content security policy needs it."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
