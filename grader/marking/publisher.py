"""Take the marks into the reports and the gradebook, whenever the marker pauses."""

import threading

from grader.classroom.publishing import publish
from grader.errors import GraderError, InputError
from grader.marking.open_class import OpenClass

_PAUSE_SECONDS = 2


class Publisher:
    """Runs `publish` in a thread of its own, because that takes longer in a larger class.

    No mark waits for it: each is on the disk already, and `batch` and `export` publish too.
    """

    def __init__(self, opened: OpenClass) -> None:
        self.problem = ""
        """Why the last attempt failed, if it did."""
        self._opened = opened
        self._published: int | None = None
        self._one_at_a_time = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """End the thread, and publish what is left."""
        self._stopping.set()
        self._thread.join()
        self.publish_now()

    def _watch(self) -> None:
        seen = None
        while not self._stopping.wait(_PAUSE_SECONDS):
            if self._opened.revision == seen:
                self.publish_now()
            seen = self._opened.revision

    def publish_now(self) -> None:
        with self._one_at_a_time:
            try:
                revision = self._synced_revision()
                if revision != self._published:
                    publish(self._opened.folder)
                    self._published = revision
                    self._synced_revision()  # Reads the new rows, so that no action has to.
                self.problem = ""
            except (InputError, GraderError, OSError) as error:
                self.problem = f"The gradebook and the reports are not up to date. {error}"

    def _synced_revision(self) -> int:
        with self._opened.synced():
            return self._opened.revision
