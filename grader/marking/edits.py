"""What the page can ask the server to do. Each is the JSON body of one request to `/edit`."""

from typing import Annotated

from msgspec import Meta, Struct

from grader.marks.records import Kind

_Name = Annotated[str, Meta(max_length=300)]
_Text = Annotated[str, Meta(max_length=10_000)]
_Line = Annotated[int, Meta(ge=0, le=10**7)]
_Points = Annotated[float, Meta(ge=-1e6, le=1e6)]


class _Edit(Struct, frozen=True, kw_only=True, tag_field="do"):
    """The fields that every edit has."""

    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{16,32}\Z")]
    """It becomes the action's ID, so an edit that is sent twice counts once."""
    students: tuple[str, ...] = ()
    """Their keys."""
    files: str | None = None
    """The fingerprint of the work on the screen. A regrade may have replaced it since."""
    done: bool = True
    """False leaves a group's students unmarked, to be read one by one."""


class ApplyItem(_Edit, frozen=True, tag="apply"):
    item: str
    on: bool


class AddItem(_Edit, frozen=True, tag="add-item"):
    """Also applies it."""

    category: str
    name: _Name = ""
    points: _Points = 0


class ChangeItem(_Edit, frozen=True, tag="change-item"):
    item: str
    name: _Name = ""
    points: _Points = 0
    seen: str = ""
    """The IDs of the versions that the page showed. Any other is a conflict, and is not lost."""


class SetPoints(_Edit, frozen=True, tag="points"):
    category: str
    points: _Points | None = None


class Finish(_Edit, frozen=True, tag="finish"):
    """Count each unmarked category as marked, as it stands."""


class WriteComment(_Edit, frozen=True, tag="comment"):
    text: _Text = ""
    file: str = ""
    line: _Line = 0
    last_line: _Line = 0
    points: _Points = 0
    category: str = ""
    key: str = ""
    """Of the comment that it rewrites, if any."""
    seen: str = ""
    group: str = ""
    """With a group's key, each student gets it at their own lines."""


class Waive(_Edit, frozen=True, tag="waive"):
    key: str
    reason: _Text = ""


class OverrideTest(_Edit, frozen=True, tag="override"):
    key: str
    passed: bool
    reason: _Text = ""


class GiveScore(_Edit, frozen=True, tag="score"):
    points: _Points
    reason: _Text = ""


class Supply(_Edit, frozen=True, tag="supply"):
    uploads: tuple[tuple[_Name, bytes], ...] = ()
    reason: _Text = ""


class Remove(_Edit, frozen=True, tag="remove"):
    kind: Kind
    key: str = ""


class Confirm(_Edit, frozen=True, tag="confirm"):
    """The marks still hold, although the files or the rubric have changed."""


class Settle(_Edit, frozen=True, tag="settle"):
    """Choose one of the values that are in conflict."""

    kind: Kind
    key: str
    choice: Annotated[int, Meta(ge=0)]
    seen: str


class ShareOut(_Edit, frozen=True, tag="share"):
    """Deal the students who are still to be marked to these markers, whom commas separate."""

    markers: _Text = ""


class Undo(_Edit, frozen=True, tag="undo"):
    action: str


Edit = (
    ApplyItem
    | AddItem
    | ChangeItem
    | SetPoints
    | Finish
    | WriteComment
    | Waive
    | OverrideTest
    | GiveScore
    | Supply
    | Remove
    | Confirm
    | Settle
    | ShareOut
    | Undo
)
