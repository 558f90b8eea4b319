"""Records the lines that a test runs. It is copied into a traced program, and runs in the child.

`tracing.py` puts the calls into the student's source, and sets the two limits.
"""

from typing import Any

MOST_TURNS = 0
MOST_TURNS_OF_ONE_LOOP = 0
FITTING: dict[str, Any] = {
    "None": type(None),
    "float": (float, int),
    **{kind.__name__: kind for kind in (bool, int, str, list, tuple, set, dict)},
}
"""The annotations that are checked, and the types that fit each."""


class Stuck(Exception):
    """Ends a test that is stuck in a loop."""


_turns: dict[int, int] = {}
"""Each probe that was reached. For a loop, how often it has gone round since it was entered."""
_spun: list[int] = []
_gave: dict[int, str] = {}
_all_turns = 0


def ran(probe: int) -> None:
    _turns[probe] = 0


def turned(probe: int) -> None:
    global _all_turns
    _all_turns += 1
    _turns[probe] = turns = _turns.get(probe, 0) + 1
    if _all_turns > MOST_TURNS and turns > MOST_TURNS_OF_ONE_LOOP:
        _spun[:] = [max(_turns, key=_turns.__getitem__)]
        raise Stuck(f"stuck at probe {_spun[0]}")


def gave(probe: int, allowed: list[str], result: Any) -> Any:
    fits = any(isinstance(result, FITTING[name]) for name in allowed)
    if not fits and result is not NotImplemented:
        _gave[probe] = type(result).__name__
    return result


def report() -> dict[str, Any]:
    """Return what this test did, and start afresh. The child calls it at the end of each test."""
    global _all_turns
    seen = {"ran": list(_turns), "spun": list(_spun), "gave": list(_gave.items())}
    _turns.clear()
    _spun.clear()
    _gave.clear()
    _all_turns = 0
    return seen
