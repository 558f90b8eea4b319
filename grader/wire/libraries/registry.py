"""The list of library adapters, and ways to find the right one."""

from grader.unpatched import OWN_BUILTINS
from grader.wire.libraries.adapter import Adapter, ProgramNeeds, SharedState
from grader.wire.libraries.decimal_context import DecimalAdapter
from grader.wire.libraries.numpy_values import NumpyAdapter
from grader.wire.libraries.pandas_values import PandasAdapter
from grader.wire.libraries.random_state import RandomAdapter
from grader.wire.libraries.sqlite_values import SqliteAdapter

__builtins__ = OWN_BUILTINS

# Add new adapters at the end. Shared state is written in this order, and released kits store a
# digest of the messages.
ADAPTERS = (RandomAdapter(), DecimalAdapter(), NumpyAdapter(), PandasAdapter(), SqliteAdapter())

BY_NAME = {adapter.name: adapter for adapter in ADAPTERS}
BY_VALUE_TAG = {adapter.name: adapter for adapter in ADAPTERS if adapter.copies_values}


def package_of(kind: type) -> str:
    """Return the top-level package that defines a class."""
    return str(kind.__module__).partition(".")[0]


def adapter_for(kind: type) -> Adapter | None:
    """Return the adapter that claims a class, if there is one."""
    return BY_NAME.get(package_of(kind))


def shared_states(needs: ProgramNeeds) -> list[SharedState]:
    """Make one side's trackers of the libraries' global state."""
    trackers = [adapter.share_state(needs) for adapter in ADAPTERS]
    return [tracker for tracker in trackers if tracker is not None]
