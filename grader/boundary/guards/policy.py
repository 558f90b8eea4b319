"""`Policy`: what the guards allow in one job."""

from collections.abc import Iterable

from grader.permits import FileAccess, Permit, PrivateAttribute, read_file_accesses, read_permits
from grader.unpatched import OWN_BUILTINS

__builtins__ = OWN_BUILTINS


class Policy:
    """The permits of one job, which all the guards share.

    While `recording` the reference run, a guard adds each permit that turns out to be needed. In
    any other job the permits are those that the reference run stored, and none is added.
    """

    def __init__(
        self, permits: Iterable[str] = (), opened: Iterable[str] = (), *, recording: bool = False
    ) -> None:
        """`permits` and `opened` are those of the reference's profile."""
        self.recording = recording
        self.attributes = {each for each in read_permits(permits) if type(each) is PrivateAttribute}
        """These hold for the whole job."""
        self.files = read_file_accesses(opened)
        """So do these."""
        self.current: set[Permit] = set()
        """The comparisons and evaluations of the collection or the test that is running."""

    def begin(self, permits: Iterable[str]) -> None:
        """Take the stored permits of the collection or the test that comes next."""
        self.current = read_permits(permits)

    def record(self, permit: Permit) -> None:
        """Note that the reference needs a permit. In any other job, do nothing."""
        if not self.recording:
            return
        if isinstance(permit, PrivateAttribute):
            self.attributes.add(permit)
        elif isinstance(permit, FileAccess):
            self.files.add(permit)
        else:
            self.current.add(permit)

    def allows(self, permit: Permit) -> bool:
        return permit in self.current or permit in self.attributes or permit in self.files
