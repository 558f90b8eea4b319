"""The protocol between a test and a submission. Both ends load it: standard library only."""

import builtins
from typing import Any

# A module binds this as its `__builtins__`, so that patching `len` or `sorted`, in a test or in a
# submission, cannot reach the protocol.
OWN_BUILTINS: Any = dict(vars(builtins))
