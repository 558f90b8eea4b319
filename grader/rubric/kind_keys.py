"""Check a suite's keys against its `kind`. The values are raw TOML, and may be of any type."""

from collections.abc import Iterator
from typing import Any

from grader.kinds.table import KINDS


def kind_conflicts(suite: dict[str, Any], language: Any, where: str) -> Iterator[str]:
    """Yield each way in which the suite's keys, or the language, do not go with its kind."""
    name = str(suite.get("kind", "pytest"))
    kind = KINDS.get(name)
    if kind is None:
        return  # the check of types reports it
    if kind.language not in (None, language):
        yield f'{where}.kind is "{name}", which needs `language = "{kind.language}"`.'
    isolation = suite.get("isolation")
    if isolation in ("separate", "shared") and isolation not in kind.isolations:
        yield (
            f'{where}.isolation is "{isolation}", but a suite of the kind "{name}" is always '
            f"{kind.isolations[0]}. Remove the key."
        )
    elif isolation == "shared" and name == "pytest" and language == "java":
        yield (
            f'{where}.isolation is "shared", which is only for Python: pytest cannot run in one '
            "process with a Java submission. Remove the key."
        )
    if name == "student-tests" and "judges" in suite:
        yield f"{where} has the key `judges`, but students' own tests get no second try. Remove it."
    for key in kind.required_keys:
        if key not in suite:
            yield f'{where} needs the key `{key}`, because its kind is "{name}".'
    for other_name, other in KINDS.items():
        for key in other.keys:
            if key in suite and key not in kind.keys:
                yield f'{where} has the key `{key}`, which needs `kind = "{other_name}"`.'


def set_default_isolation(suite: dict[str, Any]) -> None:
    """Give a suite that does not say how it runs the way that its kind prefers."""
    kind = KINDS.get(str(suite.get("kind")))
    if kind:
        suite.setdefault("isolation", kind.isolations[0])
