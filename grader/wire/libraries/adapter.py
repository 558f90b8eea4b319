"""The interface between a library and the rest of the wire code."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from grader.unpatched import OWN_BUILTINS

if TYPE_CHECKING:
    from grader.wire.encoding import Encoder
    from grader.wire.frames import Message
    from grader.wire.object_table import ObjectTable
    from grader.wire.peer import Peer

__builtins__ = OWN_BUILTINS


class ObjectState(NamedTuple):
    """A library's object that both sides have a copy of, as the other side last knew it."""

    adapter: Adapter
    settings: Any
    """Everything but the raw memory, in JSON's types."""
    memory: bytes = b""
    """Empty unless the object owns its memory."""


class ProgramNeeds:
    """Which costly global state the submission may use. The rest is not kept in step."""

    def __init__(self) -> None:
        self.random_numbers = False
        self.installed_packages = False


class Adapter:
    """Everything that the two sides must know about one library.

    An adapter claims the types whose top-level package is its `name`. It has no state of its own,
    and overrides only the parts that apply to its library.
    """

    name: str
    """The library's top-level package, and the tag of its values in a message."""
    copies_values = False
    """Whether its values are real objects on both sides, by `decode` and `define`."""
    moved_tags: tuple[str, ...] = ()
    """The tags of the definitions that `rebuild_moved` reads."""
    shared_objects: tuple[Any, ...] = ()
    """The objects that its `SharedState` resets, which a snapshot may therefore ignore."""

    # Sending and receiving values.

    def before_import(self, peer: Peer) -> None:
        """Prepare the test process, in which a test is about to import the library."""

    def locate_function(self, value: Any) -> tuple[str, str] | None:
        """Return the module and name of a library function that is of no ordinary function type."""
        return None

    def encode(self, encoder: Encoder, value: Any) -> Any:
        """Return the JSON form of a value of a claimed type, or None to send it as a proxy."""
        return None

    def decode(self, parts: list[Any]) -> Any:
        """Read an immutable value. The parts are untrusted."""
        raise ValueError("unknown kind of value")

    def define(self, table: ObjectTable, parts: list[Any]) -> tuple[Any, ObjectState]:
        """Build a mutable object, and return it with its state. The parts are untrusted."""
        raise ValueError("unknown kind of definition")

    def rebuild_moved(self, tag: str, values: list[Any]) -> Any:
        """Build an object that the test has handed over for good. Only the child calls this."""
        raise ValueError("unknown kind of definition")

    # Keeping the objects in `table.states` equal on both sides.

    def find_change(self, table: ObjectTable, number: int) -> tuple[Any, Any] | None:
        """If the object has changed, record its new state and return its settings and a patch.

        Either of the two is None if that part is as it was.
        """
        return None

    def apply_change(self, table: ObjectTable, number: int, settings: Any, patch: Any) -> None:
        """Make the change that the other side's `find_change` returned. It is untrusted."""
        raise ValueError("this object cannot change")

    def restore(self, value: Any, state: ObjectState) -> None:
        """Put an object back into an earlier state."""

    # State that is not sent as a value.

    def snapshot(self, value: Any) -> Callable[[], None] | None:
        """Return a function that resets a test's own object to its present state, if possible."""
        return None

    def share_state(self, needs: ProgramNeeds) -> SharedState | None:
        """Return a new tracker of the library's global state, if it has any."""
        return None


class SharedState:
    """Keeps a library's global state, such as a random generator, the same on both sides.

    Each side makes one instance and uses only its own half of the methods. The `report_` methods
    run for every message, so they must be quick when nothing has changed.
    """

    # In the test process.

    def initial(self, seed: int) -> Any:
        """Return the state of a child that has just been reset, in the form that `save` has."""

    def save(self) -> Any:
        """Return the state as the child knows it."""

    def restore(self, saved: Any) -> None:
        """Go back to a saved state. The child is about to be in it too."""

    def report_to_child(self, changes: Message) -> None:
        """Add what the child has not been told yet."""

    def follow_child(self, message: Message) -> None:
        """Take in what the child has reported. It is untrusted."""

    # In the child.

    def reset_child(self, seed: int) -> None:
        """Enter the state that `initial` returns."""

    def save_child(self) -> Any:
        """Return what `restore_child` needs."""

    def restore_child(self, saved: Any) -> None:
        """Go back to the end of the collection, after a test that changed nothing else."""

    def report_to_test(self, message: Message) -> None:
        """Add what the test process has not been told yet."""

    def follow_test(self, changes: Message) -> None:
        """Take in what the test process has reported."""
