"""The words and the tables for mistakes that beginners make in any language."""

from collections.abc import Iterable, Iterator

OFF_BY_ONE = "{} is off by one."
WRONG_BOUNDARY = "{} is off by one: it is wrong when the two sides are exactly equal."
WRONG_COMPARISON = "{} uses the wrong comparison."
REVERSED = "The condition {} is the wrong way round: it says the opposite of what you mean."
AND_FOR_OR = "{} joins its conditions with the wrong one of `{}` and `{}`."
EXTRA_CONDITION = "The condition {} asks for something that it should not."
WRONG_OPERATOR = "{} uses the wrong operator."
PRECEDENCE = "{} needs brackets: its operators do not run in the order that you mean."
WRONG_VALUE = "{} is the wrong value in {}."
WRONG_START = "{} starts from the wrong value."
WRONG_TEXT = "The text {} is not exactly what is needed here."
WRONG_VARIABLE = "{} is the wrong variable in {}."
WRONG_METHOD = "{} is the wrong one to call in {}."
WRONG_EXCEPTION = "{} is the wrong exception here."
SWAPPED = "The two parts of {} are swapped: they are in the wrong order."
OVERWRITES = "{} overwrites the earlier value, where it should add to it with `+=`."
RESET_IN_LOOP = "{} is inside the loop, so the value is reset each time round."
NEVER_RESET = "{} runs only once, but the value must be reset each time round the loop."
WRONG_ORDER = "{} and the statement after it are in the wrong order."
EXTRA_STATEMENT = "{} should not run here."
STOPS_EARLY = "This `break` ends the loop too early. To skip only one item, use `continue`."
MISSING_BREAK = "The loop goes on after {}, where it should stop with `break`."
IF_FOR_WHILE = "This `if` runs only once, where a `while` loop must repeat it."
SHARED_RESULT = "{} hands out the object's own collection, not a copy, so a caller can change it."
SHARED_VALUE = "{} makes no copy: both names share the same collection."
SHALLOW_COPY = "{} is a shallow copy: the collections inside it are still shared."
CHANGED_IN_LOOP = "The loop changes {} while it goes through it.\nLoop over a copy."
RETURN_IN_LOOP = (
    "This `return` is inside the loop, so the loop ends the first time round.\n"
    "Move it to after the loop."
)
STUCK_LOOP = (
    "This loop never ends, because {} never changes inside it.\n"
    "Each time round, something must bring the loop closer to its end."
)
STUCK_AT_CONTINUE = (
    "This `continue` skips the step that changes {}, so the loop never ends.\n"
    "Take the step before it too."
)
LAST_GROUP = (
    "{} runs only inside the loop, when a group ends, so the last group is left out. "
    "It is needed once more after the loop."
)
MISSING_RESET = "{} is never reset to its first value here, so it keeps what was counted before."
BOUND_MOVES = (
    "{} changes while the loop runs, because the loop changes the collection, so it stops early.\n"
    "Work out the number of steps before the loop."
)
LOST_IN_SWAP = (
    "This swap overwrites {} before it is read, so both end up with the same value.\n"
    "Keep one in a temporary variable."
)
NODES_LOST = (
    "{} puts a new node at the front without linking it to the old ones, so they are lost.\n"
    "Set its next node first."
)
NO_SUCH_INDEX = "No item has that index. The first is 0, and the last is the length minus 1."
NEVER_ENDS = r"^(timeout|crashed)"
"""The symptom of an endless loop: it runs out of time, or of memory."""

OTHER_COMPARISONS: dict[str, list[tuple[str, str, float]]] = {
    "<": [("<=", WRONG_BOUNDARY, 1), (">", REVERSED, 0.6), (">=", REVERSED, 0.3)],
    ">": [(">=", WRONG_BOUNDARY, 1), ("<", REVERSED, 0.6), ("<=", REVERSED, 0.3)],
    "<=": [("<", WRONG_BOUNDARY, 1), (">=", REVERSED, 0.5), ("==", WRONG_COMPARISON, 0.5)],
    ">=": [(">", WRONG_BOUNDARY, 1), ("<=", REVERSED, 0.5), ("==", WRONG_COMPARISON, 0.6)],
    "==": [("!=", REVERSED, 0.5), (">=", WRONG_COMPARISON, 0.4), ("<=", WRONG_COMPARISON, 0.3)],
    "!=": [("==", REVERSED, 0.5)],
}
"""For each operator: what may have been meant, the message, and the likelihood."""
OTHER_OPERATORS = {"+": "-*", "-": "+", "*": "+", "/": "%*", "%": "/"}


def suggesting(message: str, meant: str) -> str:
    """Add the operator or name that an experiment put in. It must not come from the reference."""
    return f"{message} Did you mean `{meant}`?"


def as_a_guess(message: str) -> str:
    """Mark a message whose evidence is too thin to state it as a fact."""
    return f"Possible cause: {message[:1].lower()}{message[1:]}"


def other_numbers(number: float, known: Iterable[float]) -> Iterator[tuple[float, float]]:
    """Yield what may have been meant by a number, with the likelihood.

    `known` are numbers that the reference has and the student's file has not.
    """
    others = {each: 0.7 for each in known if each != number}
    if isinstance(number, int):
        others |= {number + 1: 0.75, number - 1: 0.75 if number else 0.3}
    for usual in (0, 1, 2):
        if usual != number and number > 1:
            others.setdefault(usual, 0.25)
    yield from others.items()


def other_texts(text: str, known: Iterable[str]) -> list[str]:
    """Return what may have been meant by a piece of text. `known` is as for numbers."""
    others = [*known, text.upper(), text.capitalize()]
    if not any(character.isalnum() for character in text):
        others += [" ", ", ", ""]
    return [other for other in dict.fromkeys(others) if other != text]
