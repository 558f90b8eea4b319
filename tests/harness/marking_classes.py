"""A small synthetic class with a manual category, for the tests of marking by hand."""

import csv
import html
import http.client
import json
import re
import secrets
import shutil
from urllib.parse import urlsplit

from courses import STATS, write_course, write_tree

import grader
from grader.marking.open_class import key_of

HIDDEN = """
    from stats import largest

    def test_secret_negatives():
        assert largest([-4, -2]) == -2
"""
TABLES = """
    [assignments.stats.files]
    deduction = 1
    cap = 2

    [[assignments.stats.manual]]
    name = "Design"
    points = 4
    items = [{ name = "Repeats code", points = -1 }, { name = "Vague names", points = -0.5 }]
"""
REPEATS = "Design/Repeats code"
VAGUE = "Design/Vague names"
STARTS_AT_ZERO = """
    def total(numbers):
        return sum(numbers)

    def largest(numbers):
        best = 0
        for number in numbers:
            if number > best:
                best = number
        return best
"""
RENAMED = """
    # By Cleo Park <script>alert(1)</script>
    def total(xs):
        return sum(xs)


    def largest( xs ):
        top = 0
        for x in xs:  # each one
            if x > top: top = x
        return top
"""
WORK = {
    "ada/stats.py": STATS,
    "ben/stats.py": STARTS_AT_ZERO,
    "cleo/stats.py": RENAMED,
    "dev/stats.py": STATS,
    **{f"dev/{name}.txt": "notes" for name in "abc"},
    "eve.zip": b"not a zip",
}
"""Of 20 automatic points: ada 20, ben and cleo 10, dev 18. eve is ungraded, and finn missing."""
ROSTER = """
    username,name,student id,section
    ada,Ada Okoro,101,A
    ben,Ben Ito,102,A
    cleo,Cleo Park,103,B
    dev,<b>Dev</b> Rao,104,B
    eve,Eve Roth,105,B
    finn,Finn Hale,106,B
"""


class Class:
    """A course, a download and a class folder, under `root`."""

    def __init__(self, root):
        self.root = root
        self.rubric = root / "course/rubric.toml"
        self.work = root / "work"
        self.out = root / "class"

    def create(self):
        write_course(self.root / "course", hidden=HIDDEN, tables=TABLES)
        write_tree(self.work, WORK)
        write_tree(self.root, {"roster.csv": ROSTER})
        self.batch(roster=self.root / "roster.csv")
        return self

    def copy_to(self, root):
        """The copy shares the course, and so its cached reference run."""
        copy = Class(root)
        copy.rubric = self.rubric
        shutil.copytree(self.work, copy.work)
        shutil.copytree(self.out, copy.out)
        return copy

    def batch(self, **options):
        return grader.batch(self.work, self.out, **{"rubric": self.rubric, "jobs": 1} | options)

    def gradebook(self):
        with (self.out / "gradebook.csv").open(encoding="utf-8", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    def scores(self):
        return {name: row["score"] or row["status"] for name, row in self.gradebook().items()}

    def feedback(self, student):
        return text_of((self.out / "students" / student / "feedback.html").read_text("utf-8"))


def text_of(page):
    """A page's words, without its tags."""
    body = page.partition("<body")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


class Client:
    """Talks to a marking server that a test has started, as its page does."""

    def __init__(self, url):
        self.address = urlsplit(url)
        self.token = self.address.query.removeprefix("token=")

    def request(self, path, body=None, headers=None):
        """The status and the text of the answer. `path` is sent as it is."""
        connection = http.client.HTTPConnection(self.address.netloc, timeout=120)
        headers = {"Content-Type": "application/json"} | (headers or {})
        try:
            connection.request("GET" if body is None else "POST", path, body, headers)
            answer = connection.getresponse()
            text = answer.getheader("Location") or answer.read().decode()
            return answer.status, text
        finally:
            connection.close()

    def page(self, path, query=""):
        status, text = self.request(f"{path}?token={self.token}&{query}")
        assert status in (200, 302), text
        return text

    def student(self, student, query=""):
        return self.page(f"/student/{key_of(student)}", query)

    def attempt(self, do, *students, **fields):
        edit = {"do": do, "id": secrets.token_hex(8), "students": list(map(key_of, students))}
        return self.request(f"/edit?token={self.token}", json.dumps(edit | fields))

    def edit(self, do, *students, **fields):
        """Save an edit, and return its ID."""
        fields.setdefault("id", secrets.token_hex(8))
        status, text = self.attempt(do, *students, **fields)
        assert status == 200, text
        return fields["id"]
