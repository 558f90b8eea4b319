"""The contents of a marks file: one `Action` on each line. The fields are the stored keys.

An action changes slots, such as one student's mark in one category. Each change names the actions
whose value it replaces. So files can be merged in any order, and no clock decides anything: two
changes that did not know of each other both stand, and if they differ, that is a conflict.
"""

import secrets
from datetime import datetime, timezone
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct, field

FORMAT = 1

Number = Annotated[int, Meta(ge=-(10**9), le=10**9)] | Annotated[float, Meta(ge=-1e9, le=1e9)]
Kind = Literal[
    "item",  # The key is the item's ID. An item belongs to no student.
    "category",  # The key is the category's name.
    "comment",  # The key is the comment's ID.
    "waiver",  # The key is from `finding_keys`.
    "override",  # The key is from `key_of_test`.
    "score",
    "kept",
    "files",
    "share",
]


class Slot(NamedTuple):
    """One thing that markers can set. A student has one `score`, `kept`, `files` and `share`."""

    student: str
    kind: Kind
    key: str = ""


class _Value(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="is"):
    """What a slot holds. Its tag is the slot's kind."""


class Item(_Value, frozen=True, tag="item"):
    """A rubric item that a marker added or changed."""

    category: str
    name: str
    points: Number


class CategoryMark(_Value, frozen=True, tag="category"):
    """One student's mark in one manual category."""

    items: tuple[str, ...] = ()
    """The IDs of the items that apply, sorted."""
    points: Number | None = None
    """What the items are added to, if not the category's usual start."""
    done: bool = True
    """False if the items came from a group, and the student is still to be read alone."""


class Comment(_Value, frozen=True, tag="comment"):
    """Words for the student, perhaps at some lines and perhaps with points."""

    text: str
    file: str = ""
    line: int = 0
    last_line: int = 0
    code: str = ""
    """The text of `line`, by which the place is found again in a changed file."""
    points: Number = 0
    category: str = ""
    """Where the points count. Without one, they change the automatic part."""


class Waiver(_Value, frozen=True, tag="waiver"):
    """A finding costs nothing."""

    reason: str


class Override(_Value, frozen=True, tag="override"):
    """A test counts as passed or as failed, whatever its outcome."""

    passed: bool
    reason: str


class GivenScore(_Value, frozen=True, tag="score"):
    """A score for work that the grader has none for."""

    points: Number
    reason: str


class KeptScore(_Value, frozen=True, tag="kept"):
    """The automatic part, less the late penalty, before a regrade that would have lowered it."""

    points: Number


class SuppliedFiles(_Value, frozen=True, tag="files"):
    """Files to grade in place of the download's. They travel in the marks file."""

    id: Annotated[str, Meta(pattern=r"^supplied-[0-9a-f]{16}\Z")]
    files: tuple[tuple[str, bytes], ...]
    """Each file's name and contents."""
    reason: str


class Share(_Value, frozen=True, tag="share"):
    """Who is to mark the student."""

    marker: str


Value = (
    Item
    | CategoryMark
    | Comment
    | Waiver
    | Override
    | GivenScore
    | KeptScore
    | SuppliedFiles
    | Share
)


class Change(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A new value for one slot. None empties it."""

    student: str = ""
    kind: Kind
    key: str = ""
    value: Value | None = None
    replaces: tuple[str, ...] = ()
    """The IDs of the actions whose value for this slot the marker had before them."""
    files: str = ""
    """The `fingerprint` of the work that was marked."""
    scale: str = ""
    """What the points meant under the rubric of that time. See `Scheme.scale_of`."""

    def __post_init__(self) -> None:
        if self.value and self.value.__struct_config__.tag != self.kind:
            raise ValueError(f"The value is no {self.kind}")

    @property
    def slot(self) -> Slot:
        return Slot(self.student, self.kind, self.key)


def new_id() -> str:
    return secrets.token_hex(8)


def _now() -> datetime:
    return datetime.now(timezone.utc)


class Action(Struct, frozen=True, kw_only=True):
    """One step of one marker. It is saved, and undone, as a whole."""

    format: int = FORMAT
    id: str = field(default_factory=new_id)
    assignment: str
    marker: str
    at: Annotated[datetime, Meta(tz=True)] = field(default_factory=_now)
    sheet: str = ""
    """The name of the sheet that it came from, if it did."""
    undoes: str = ""
    """The ID of the action that it takes back, if it does."""
    changes: tuple[Change, ...]
