"""Read the names in a Canvas download: `NAME[_LATE]_USER_UPLOAD_FILE`.

A name may end in a number, and a file's may begin with one. So `team_2_31_88_lab.py` has two
readings, and the rest of the download decides between them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import log
from statistics import median

_REST = r"_(?:(?P<upload>\d{1,20})_(?P<file>.+)|(?:text|link)\.html)"
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?anon_(?P<token>[^\W_]+){_REST}")
_AFTER_NAME = re.compile(rf"_(?P<late>LATE_|late_)?(?P<user>\d{{1,20}}){_REST}")
# Canvas keeps combining accents and vowel signs, which are no `\w` to Python.
_NAME = re.compile(r"[\w\x80-\U0010ffff-]*")


@dataclass(frozen=True, kw_only=True)
class CanvasName:
    person: str = ""
    user: str = ""
    token: str = ""
    """In place of the name and the user, where marking is anonymous."""
    late: bool
    upload: str
    file: str
    """Empty, as is `upload`, for text or a link."""


def read_canvas_names(items: Iterable[str]) -> dict[str, CanvasName]:
    """The items that Canvas named. None, if they only look so."""
    readings = {item: found for item in items if (found := list(_readings(item)))}
    clear = [found[0] for found in readings.values() if len(found) == 1 and found[0].user]
    known = {(each.person, each.user) for each in clear}
    usual_user = median([int(each.user) for each in clear] or [0])
    usual_upload = median([int(each.upload) for each in clear if each.upload] or [0])
    uploads: Counter[tuple[int, str]] = Counter()
    people: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    for found in readings.values():
        for place, name in enumerate(found):
            uploads[place, name.upload] += bool(name.upload)
            people[place, name.user].add(name.person)

    def likeliest(found: list[CanvasName]) -> CanvasName:
        doubts = [
            (
                (name.person, name.user) not in known,
                _misfit(name.user, usual_user) + _misfit(name.upload, usual_upload),
                # No two files have one number, and no user has two names.
                uploads[place, name.upload] > 1 or len(people[place, name.user]) > 1,
                place > 0 and len(found[0].user) > 2,  # A number that ends a name is short.
                bool(re.match(r"\d+_|(text|link)\.html", name.file)),
            )
            for place, name in enumerate(found)
        ]
        return found[doubts.index(min(doubts))]

    chosen = {item: likeliest(found) for item, found in readings.items()}
    users = {(each.user, each.person) for each in chosen.values() if each.user}
    # `ann_2026_03_lab.py` and `bo_2026_03_lab.py` are not one user's files.
    return chosen if len(users) == len(dict(users)) else {}


def _misfit(number: str, usual: float) -> int:
    """Canvas counts up, so the numbers in one download are of like size."""
    return int(abs(log((int(number) + 1) / (usual + 1), 4))) if number and usual else 0


def _readings(item: str) -> Iterator[CanvasName]:
    if found := _ANONYMOUS.fullmatch(item):
        late, token, upload, file = found.groups("")
        yield CanvasName(token=token, late=bool(late), upload=upload, file=file)
        return
    first_end = None
    for end in (at for at, letter in enumerate(item) if letter == "_"):
        found = _AFTER_NAME.fullmatch(item, end)
        if not found or not _NAME.fullmatch(item, 0, end):
            continue
        late, user, upload, file = found.groups("")
        # Only further numbers can belong to the name, and no ID begins with a zero.
        if first_end is None or (
            re.fullmatch(r"(_\d+)+", item[first_end:end]) and "0" not in (user[0], upload[:1])
        ):
            yield CanvasName(
                person=item[:end], user=user, late=bool(late), upload=upload, file=file
            )
        first_end = end if first_end is None else first_end
