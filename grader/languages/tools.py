"""The programs that a language needs on a machine, besides Python."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A program that must be installed, with the means to detect it and to install it."""

    name: str
    """What to call it in a message to a student."""
    probe: str
    """A shell command that succeeds if it is installed."""
    packages: tuple[str, ...]
    """Packages of Debian or Ubuntu that provide it, the best first."""
