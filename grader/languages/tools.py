"""The programs that a language needs on a machine, besides Python."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    """In words, for a student."""
    probe: str
    """A shell command that succeeds if it is installed."""
    packages: tuple[str, ...]
    """Packages of Debian or Ubuntu that provide it, the best first."""
