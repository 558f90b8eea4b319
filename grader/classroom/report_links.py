"""What a student's reports say about their place in the class."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from grader.classroom.people import Person
from grader.classroom.sheets.reader import squash
from grader.reports.class_links import ClassLinks, Neighbour


class Member(NamedTuple):
    """A student, whether graded yet or not."""

    student: str
    person: Person
    folder: str
    has_work: bool
    marked_late: bool


def class_links(members: Sequence[Member]) -> dict[str, ClassLinks]:
    """Link each student, by ID, to the nearest ones before and after who handed in work."""
    names = distinct_names({member.student: member.person for member in members})

    def nearest_before(order: Sequence[Member]) -> dict[str, Neighbour | None]:
        found: dict[str, Neighbour | None] = {}
        last = None
        for member in order:
            found[member.student] = last
            if member.has_work:
                last = Neighbour(names[member.student], member.folder)
        return found

    before = nearest_before(members)
    after = nearest_before(members[::-1])
    links = {}
    for member in members:
        student = member.student
        links[student] = ClassLinks(
            student=student,
            name=names[student],
            section=member.person.section,
            marked_late=member.marked_late,
            previous=before[student],
            next=after[student],
        )
    return links


def distinct_names(people: dict[str, Person]) -> dict[str, str]:
    """Name each student, by ID. A name that several have gets the ID in brackets."""
    counts = Counter(squash(person.name) for person in people.values())
    names = {}
    for student, person in people.items():
        if person.name in ("", student):
            names[student] = student
        elif counts[squash(person.name)] > 1:
            names[student] = f"{person.name} ({student})"
        else:
            names[student] = person.name
    return names
