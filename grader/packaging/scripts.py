"""Render the scripts and instructions that go into a zip, from the files in `templates/`."""

import functools
import shlex
from pathlib import Path
from typing import Any

import jinja2

from grader.reports.wording import worth


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"shell": shlex.join, "literal": repr, "worth": worth}
    return environment


def render_script(name: str, **values: Any) -> bytes:
    return _environment().get_template(f"{name}.jinja").render(values).encode()
