"""How each LMS names the things in its bulk download."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from itertools import takewhile

from grader.classroom.lms.canvas import read_canvas_names
from grader.classroom.people import Person
from grader.classroom.sheets.dates import parse_moment
from grader.errors import InputError
from grader.files.browse import Folder
from grader.languages.interface import source_suffixes


@dataclass(frozen=True)
class Piece:
    """One file or folder of a download, and what its name tells."""

    item: str
    """Its name in the download's top folder."""
    owner: str
    """The same for all pieces of one student or group."""
    members: tuple[Person, ...]
    path: str | None = None
    """The work, from the top folder on. None for a receipt or the like."""
    name: str = ""
    """What the student called the file. Empty for a folder, whose contents are the work."""
    attempt: str = ""
    submitted: datetime | None = None
    upload: int = 0
    """Canvas's number for the file, which rises with time."""
    marked_late: bool = False
    typed: bool = False
    """Text or a link that was typed into the LMS."""
    return_as: str = ""
    """Put before `feedback.html`, it makes the name under which the LMS takes feedback back."""


_MOODLE = re.compile(r"(.*?)_(?:(\d+)_)?assignsubmission_(file|onlinetext|[a-z]+)(?:_(.*))?")
_BRIGHTSPACE = re.compile(
    r"(\d+)-\d+ - (.+?) - ((?:(?! - ).)*?\d{4}(?:(?! - ).)*? \d\d?[:_]?\d\d"
    r"(?:\s?[AaPp]\.?[Mm]\.?)?)(?: ?- (.+))?"
)
# The first stamp is Blackboard's. A later one is part of what the student called the file.
_BLACKBOARD = re.compile(r"(.+?_.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)")
_SAKAI = re.compile(r"(.+?) ?\(([^()]+)\)(?:_(.+))?")
_LOOSE_WORK = (*source_suffixes(), ".zip")
_SAKAI_FEEDBACK = re.compile(r"feedback|comm?ent|r[eé]tro|r[uü]ckmeld|återkoppl", re.IGNORECASE)


def _canvas(folder: Folder) -> Iterator[Piece]:
    for item, name in read_canvas_names(folder.files).items():
        yield Piece(
            item,
            name.user or f"anon_{name.token}",
            (Person(name=name.person, lms_id=name.user),),
            path=item if name.file else None,
            name=name.file,
            upload=int(name.upload or 0),
            marked_late=name.late,
            typed=not name.file,
            return_as=item.removesuffix(name.file) if name.file else "",
        )


def _moodle(folder: Folder) -> Iterator[Piece]:
    for item in [*folder.folders, *folder.files]:
        if match := _MOODLE.fullmatch(item):
            name, number, plugin, file = match.groups("")
            prefix = item[: match.start(3)] + "file"
            is_folder = item in folder.folders
            yield Piece(
                item,
                number or name,
                (Person(name="" if name == "Participant" else name, lms_id=number),),
                path=item if plugin == "file" else None,
                name="" if is_folder else file,
                typed=plugin == "onlinetext",
                return_as=prefix + ("_" * item.endswith("_") + "/" if is_folder else "_"),
            )


def _brightspace(folder: Folder) -> Iterator[Piece]:
    for item in [*folder.folders, *folder.files]:
        if match := _BRIGHTSPACE.fullmatch(item):
            user, name, stamp, file = match.groups("")
            # "115 PM" is a quarter past one.
            spelled = re.sub(r" (\d\d?)[:_]?(\d\d)(\D*)$", r" \1:\2\3", stamp)
            yield Piece(
                item,
                user,
                (Person(name=name, lms_id=user),),
                path=item,
                name="" if item in folder.folders else file or item,
                attempt=stamp,
                submitted=_moment(spelled),
                return_as=item[: match.end(3)] + ("/" if item in folder.folders else " - "),
            )


def _blackboard(folder: Folder) -> Iterator[Piece]:
    found = [match for item in folder.files if (match := _BLACKBOARD.fullmatch(item))]
    # Both the title and the username may hold underscores. The title is what all names share.
    columns = zip(*(match[1].split("_")[:-1] for match in found), strict=False)
    title = "_".join(words[0] for words in takewhile(lambda each: len(set(each)) == 1, columns))
    people: dict[str, Person] = {}
    originals: dict[str, str] = {}
    for match in found:
        if match[3] is None:
            receipt = folder.text(match[0])
            if who := re.match(r"\s*[^:\n]+: *(.*?)(?: \(([^()]+)\))?\s*$", receipt, re.MULTILINE):
                people[match[1]] = Person(name=who[1], username=who[2] or "")
            pairs = re.findall(r"^\s+Original filename: (.+)\n\s+Filename: (.+)$", receipt, re.M)
            originals.update((stored.strip(), original.strip()) for original, stored in pairs)
    for match in found:
        head, stamp, file = match.groups("")
        person = people.get(head, Person())
        if not person.username or not head.endswith(person.username):
            username = head.removeprefix(f"{title}_") if title else head.rpartition("_")[2]
            person = person.completed_by(Person(username=username))
        yield Piece(
            match[0],
            person.username,
            (person,),
            path=match[0] if file else None,
            name=re.split(r"[/\\]", originals.get(match[0], file))[-1],
            attempt=stamp,
            submitted=_moment(f"{stamp[:10]} {stamp[11:].replace('-', ':')}"),
            typed=not file,
            return_as=f"{head}_attempt_{stamp}_",
        )


def _sakai(folder: Folder) -> Iterator[Piece]:
    pieces = []
    is_sakai = False
    for item in [*folder.folders, *folder.files]:
        if not (match := _SAKAI.fullmatch(item)) or (item in folder.folders) == bool(match[3]):
            continue
        name, username, rest = match.groups("")
        name = name.rpartition("_")[2] if rest else name  # The title may be joined on too.
        home = f"{folder.name}/{item[: match.end(2) + 1]}"
        blank = Piece(
            item,
            username,
            (Person(name=name, username=username),),
            return_as=f"{home}/Feedback Attachment(s)/",
        )
        if rest:
            label, _, file = rest.partition("_")
            is_sakai |= "(s)" in label or rest == "comments.txt"
            typed = rest.endswith("submissionText.html")
            is_work = file and not typed and not _SAKAI_FEEDBACK.search(label)
            pieces.append(replace(blank, path=item if is_work else None, name=file, typed=typed))
            continue
        inside = folder.open(item)
        loose = [file for file in inside.files if file.lower().endswith(_LOOSE_WORK)]
        # Anybody may keep a `comments.txt` beside their work, which Sakai puts in a folder.
        is_sakai |= not loose and bool({"timestamp.txt", "comments.txt"} & set(inside.files))
        is_sakai |= any("(s)" in label for label in inside.folders)
        stamp = inside.text("timestamp.txt").strip() if "timestamp.txt" in inside.files else ""
        typed = any(file.endswith("submissionText.html") for file in inside.files)
        blank = replace(blank, submitted=_sakai_moment(stamp), typed=typed)
        pieces.append(blank)
        pieces += [
            replace(blank, path=f"{item}/{label}")
            for label in inside.folders
            if not _SAKAI_FEEDBACK.search(label) and not inside.open(label).is_empty
        ] or [replace(blank, path=f"{item}/{file}", name=file) for file in loose]
    if is_sakai:
        yield from pieces


def _sakai_moment(stamp: str) -> datetime | None:
    moment = _moment(re.sub(r"^(\d{8})(\d{6})\d*$", r"\1 \2", stamp))
    return moment and moment.replace(tzinfo=moment.tzinfo or timezone.utc)


def _gradescope(folder: Folder) -> Iterator[Piece]:
    if "submission_metadata.yml" not in folder.files:
        return
    import yaml

    try:
        # The base loader leaves every value as text, so that an ID keeps its zeros.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        records = yaml.load("".join(_essentials(folder.lines("submission_metadata.yml"))), loader)
        for item, record in (records or {}).items():
            members = tuple(
                Person(
                    name=_scalar(each, ":name"),
                    student_id=_scalar(each, ":sid"),
                    email=_scalar(each, ":email"),
                )
                for each in record.get(":submitters") or ()
            )
            yield Piece(
                item,
                members[0].label if len(members) == 1 else item,
                members or (Person(),),
                path=item,
                attempt=item,
                submitted=_moment(record.get(":created_at", "")),
            )
    except (yaml.YAMLError, AttributeError) as error:
        raise InputError(f"Cannot read Gradescope's submission_metadata.yml: {error}") from error


def _scalar(record: dict[str, str], key: str) -> str:
    value = record.get(key, "").strip()
    return "" if value in ("~", "null") else value


def _essentials(lines: Iterator[str]) -> Iterator[str]:
    """Drop old results and attempts, which are most of the file and not always valid YAML."""
    keep = False
    for line in lines:
        if re.match(r"submission_\w+:", line):
            keep = True
        elif key := re.match(r"  ['\"]?:(\w+)['\"]?:", line):
            keep = key[1] in ("submitters", "created_at")
        if keep and not line.startswith("..."):
            yield line


def _moment(text: str) -> datetime | None:
    try:
        return parse_moment(text, None)
    except ValueError:
        return None


LAYOUTS: dict[str, Callable[[Folder], Iterator[Piece]]] = {
    "gradescope": _gradescope,
    "moodle": _moodle,
    "blackboard": _blackboard,
    "brightspace": _brightspace,
    "sakai": _sakai,
    "canvas": _canvas,
}
BOOKKEEPING = {
    "gradescope": {"submission_metadata.yml"},
    "brightspace": {"index.html"},
    "sakai": {"grades.csv", "grades.xls", "grades.xlsx"},
}
"""Files that the LMS itself adds to a download."""
