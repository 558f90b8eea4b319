"""What a page calls each student, with their names shown or hidden."""

import itertools
import re
from collections.abc import Callable

from grader.classroom.class_results import StudentRow
from grader.marking.open_class import OpenClass, key_of

_SHORTEST_TO_HIDE = 3
_MOST_WORDS = 6
_BLANK = "\u2592" * 4


class Names:
    """If `hidden`, a student is known by their key, and their name is blanked in their work."""

    def __init__(self, opened: OpenClass, *, hidden: bool) -> None:
        self.hidden = hidden
        self._opened = opened

    def label(self, row: StudentRow) -> str:
        if self.hidden:
            return f"Student {key_of(row.student)[:6]}"
        return row.person.name or row.student

    def detail(self, row: StudentRow) -> str:
        """What tells namesakes apart."""
        if self.hidden or row.person.name in ("", row.student):
            return ""
        return row.student

    def mask(self, row: StudentRow) -> Callable[[str], str]:
        """A function that blanks the names and IDs of all who handed in this student's work."""
        words = set()
        pairs = []
        for member in self._opened.team(row) if self.hidden else ():
            person = member.person
            names = re.findall(r"\w+", person.name)
            words |= {member.student, person.student_id, person.lms_id, person.username}
            words |= {person.email, *names}
            # Two names together are no chance, in any case: `ADA OKORO`, `okoro_ada`, `LiWu`.
            for first, second in itertools.permutations(names[:_MOST_WORDS], 2):
                if len(first) > 1 and len(second) > 1:
                    pairs.append(rf"(?i:{first}[ ,._-]{{0,2}}{second})")
        telling = [word for word in words if len(word) >= _SHORTEST_TO_HIDE or not word.isascii()]
        # In one word letter case counts, or Max would lose every call of `max`.
        choices = "|".join([*pairs, *map(re.escape, sorted(telling, key=len, reverse=True))])
        if not choices:
            return str
        pattern = re.compile(rf"(?<![^\W_])({choices})(?![^\W_])")
        return lambda text: pattern.sub(_BLANK, text)
