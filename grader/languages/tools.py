"""The programs that a language needs on a machine, besides Python."""

import importlib
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    """In words, for a student."""
    probe: str
    """A shell command that succeeds if it is installed."""
    packages: tuple[str, ...]
    """Packages of Debian or Ubuntu that provide it, the best first."""


def tools_for(language: str) -> tuple[Tool, ...]:
    tools: tuple[Tool, ...] = importlib.import_module(f"grader.languages.{language}.tools").TOOLS
    return tools
