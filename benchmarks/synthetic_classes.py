"""Synthetic solutions of short tasks, in Python and Java, and copies of them in graded disguises.

A solution is a series of choices, each of a kind. An independent author makes all of them anew.
A copier keeps the source's, except for the kinds that the disguise reaches.
"""

import random
import re
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

DISGUISES = ("layout", "names", "declarations", "methods", "statements", "logic")
"""Each includes those before it."""
_NAMES = """acc amount answer best count cur data found held idx item items k left limit m mark nums
number out pos res result right row score seen size so_far step tally temp top total val x y z"""


class Author:
    """Writes code by making seeded choices, so the same arguments always give the same program.

    With a `copier`, it is the author `seed` as copied by somebody who applies the first `level`
    disguises. Its methods return lines in a neutral form, with braces and with variables written
    `@a` to `@z`. A line that starts with `^` moves to the top of its function.
    """

    def __init__(self, seed: str, java: bool, copier: str = "", level: int = 0) -> None:
        self.seed = seed
        self.java = java
        self.copier = copier
        self.level = level
        self.place = ""  # Tells the tasks of one program apart.
        self._names = _NAMES.split()
        self._random("names", "").shuffle(self._names)

    def _random(self, kind: str, key: str) -> random.Random:
        """The generator for one choice. It is the copier's own if the disguise reaches `kind`."""
        reached = kind in DISGUISES[: self.level]
        # A copier renames everything, but rewrites only some of what could be rewritten.
        if reached and kind in ("statements", "logic"):
            reached = random.Random(f"{self.copier}{key}").random() < 0.7
        copier = self.copier if reached else ""
        return random.Random(f"{self.seed} {copier} {kind} {key}")

    def prefer(self, kind: str, key: str, *options: T) -> T:
        """Choose an option for the whole program.

        Earlier options are more popular, so independent authors often agree.
        """
        weights = [1 / (rank + 1) ** 1.3 for rank in range(len(options))]
        return self._random(kind, key).choices(options, weights)[0]

    def pick(self, kind: str, key: str, *options: T) -> T:
        """Choose an option for the current task alone."""
        return self.prefer(kind, self.place + key, *options)

    def rename(self, code: str) -> str:
        """Replace `@a` to `@z` by this author's names."""
        return re.sub(r"@([a-z])", lambda found: self._names[ord(found[1]) - 97], code)

    def declare(self, name: str, value: str) -> list[str]:
        if not self.java:
            if self.pick("declarations", name, False, False, True):
                return [f"^{name} = 0", f"{name} = {value}"]
            return [f"{name} = {value}"]
        kind = self.prefer("plan", "type", "int", "int", "long", "double")
        zero = self.prefer("declarations", "zero", "", " = 0")
        whole = [f"{kind} {name} = {value}"]
        early = [f"^{kind} {name}{zero}", f"{name} = {value}"]
        return self.prefer("declarations", "early", whole, early)

    def update(self, name: str, sign: str, value: str) -> str:
        """A statement such as `name += value`."""
        forms = [f"{name} {sign}= {value}", f"{name} = {name} {sign} {value}"]
        if self.java and value == "1":
            forms.insert(0, f"{name}{sign}{sign}")
        return self.prefer("statements", f"bump{len(forms)}", *forms)

    def block(self, head: str, test: str, body: list[str]) -> list[str]:
        opening = f"{head} ({test})" if self.java and test else f"{head} {test}".strip()
        return [f"{opening} {{", *body, "}"]

    def less(self, small: str, large: str) -> str:
        forms = (f"{small} < {large}", f"{large} > {small}")
        return self.pick("logic", small + large, *forms)

    def count(self, name: str, start: str, stop: str, body: list[str]) -> list[str]:
        """A loop that counts `name` from `start` up to `stop`."""
        step = self.update(name, "+", "1")
        test = self.pick("logic", "stop", f"{name} < {stop}", f"{name} <= {stop} - 1")
        if self.pick("statements", "loop" + name, False, False, True):
            first = f"int {name} = {start}" if self.java else f"{name} = {start}"
            return [first, *self.block("while", test, [*body, step])]
        if self.java:
            return self.block("for", f"int {name} = {start}; {test}; {step}", body)
        ends = (
            self.prefer("plan", "range", stop, f"0, {stop}") if start == "0" else f"{start}, {stop}"
        )
        return self.block("for", f"{name} in range({ends})", body)

    def each(self, body: Callable[[str], list[str]]) -> list[str]:
        """A loop over the array `@a`. `body` is given the expression for the item."""
        if self.pick("plan", "indexed", True, False):
            return self.count("@i", "0", self.size, body("@a[@i]"))
        return self.block("for", "int @e : @a" if self.java else "@e in @a", body("@e"))

    @property
    def size(self) -> str:
        return "@a.length" if self.java else "len(@a)"

    def call(self, function: str, arguments: str) -> str:
        if self.java:
            function = f"Math.{function}"
        return f"{function}({arguments})"

    def say(self, label: str, value: str) -> list[str]:
        """Statements that print a labelled value."""
        forms = (f"The {label} is ", f"{label}: ", f"The {label} is: ", f"{label.title()} = ")
        text = self.pick("logic" if self.prefer("plan", "text", 0, 1) else "plan", label, *forms)
        if self.java:
            out = "System.out.print"
            ways = [f'{out}ln("{text}" + {value})'], [f'{out}f("{text}%s%n", {value})']
            return self.prefer("plan", "say", *ways, [f'{out}("{text}")', f"{out}ln({value})"])
        ways = [f'print(f"{text}{{{value}}}")'], [f'print("{text}" + str({value}))']
        return self.prefer("plan", "say", *ways, [f'print("{text}{{}}".format({value}))'])


def _mean(a: Author) -> list[str]:
    lines = a.declare("@s", "0") + a.each(lambda item: [a.update("@s", "+", item)])
    if a.pick("plan", "guard", False, True):
        lines = a.block("if", f"{a.size} == 0", a.say("mean", "0")) + lines
    if a.pick("plan", "named", True, False):
        return lines + a.declare("@m", f"@s / {a.size}") + a.say("mean", "@m")
    return lines + a.say("mean", f"@s / {a.size}")


def _largest(a: Author) -> list[str]:
    def step(item: str) -> list[str]:
        tested = a.block("if", a.less("@b", item), [f"@b = {item}"])
        return a.pick("plan", "how", tested, [f"@b = {a.call('max', f'@b, {item}')}"])

    start = a.pick("plan", "start", "@a[0]", "0", "-1", "-999999")
    return a.declare("@b", start) + a.each(step) + a.say("largest", "@b")


def _evens(a: Author) -> list[str]:
    def step(item: str) -> list[str]:
        test = a.pick("logic", "test", f"{item} % 2 == 0", f"{item} % 2 != 1", f"0 == {item} % 2")
        counted = a.block("if", test, [a.update("@c", "+", "1")])
        skipped = [*a.block("if", f"{item} % 2 == 1", ["continue"]), a.update("@c", "+", "1")]
        return a.pick("plan", "how", counted, skipped, [a.update("@c", "+", f"1 - {item} % 2")])

    return a.declare("@c", "0") + a.each(step) + a.say("number of evens", "@c")


def _reverse(a: Author) -> list[str]:
    shrink = a.update("@n", "/" if a.java else "//", "10")
    body = a.pick(
        "plan",
        "how",
        [*a.declare("@d", "@n % 10"), "@r = @r * 10 + @d", shrink],
        ["@r = @r * 10 + @n % 10", shrink],
        [a.update("@r", "*", "10"), a.update("@r", "+", "@n % 10"), shrink],
    )
    test = a.pick("plan", "test", "@n != 0", a.less("0", "@n"), "@n >= 1")
    start = a.declare("@n", a.pick("plan", "sign", "@a[0]", a.call("abs", "@a[0]")))
    return start + a.declare("@r", "0") + a.block("while", test, body) + a.say("reverse", "@r")


def _prime(a: Author) -> list[str]:
    stop = a.pick("plan", "stop", "@a[0]", "@a[0] / 2 + 1" if a.java else "@a[0] // 2 + 1")
    hit = a.pick("plan", "hit", ["@p = 0", "break"], ["@p = 0"], [a.update("@p", "*", "0")])
    lines = a.declare("@p", "1") + a.count("@j", "2", stop, a.block("if", "@a[0] % @j == 0", hit))
    small = a.pick("plan", "small", a.less("@a[0]", "2"), "@a[0] <= 1", "@a[0] == 1", "")
    return lines + (a.block("if", small, ["@p = 0"]) if small else []) + a.say("answer", "@p")


def _sort(a: Author) -> list[str]:
    how = a.pick("plan", "how", "bubble", "exchange", "backwards")
    left, right, start, stop = {
        "bubble": ("@a[@j]", "@a[@j + 1]", "0", f"{a.size} - 1" + a.pick("plan", "i", " - @i", "")),
        "exchange": ("@a[@i]", "@a[@j]", a.pick("plan", "from", "@i + 1", "@i"), a.size),
        "backwards": ("@a[@j - 1]", "@a[@j]", "1", a.size),
    }[how]
    swap = [f"{'int ' * a.java}@t = {left}", f"{left} = {right}", f"{right} = @t"]
    if not a.java:
        swap = a.pick("plan", "swap", [f"{left}, {right} = {right}, {left}"], swap)
    inner = a.count("@j", start, stop, a.block("if", a.less(right, left), swap))
    return a.count("@i", "0", a.size, inner) + a.say("smallest", "@a[0]")


def _volume(a: Author) -> list[str]:
    square = a.pick("plan", "square", "@u * @u", a.call("pow", "@u, 2"))
    pi = a.pick("plan", "pi", "3.14159", "3.14", "22.0 / 7", "3.1416")
    area = a.pick("logic", "order", f"{square} * {pi}", f"{pi} * {square}")
    lines = a.declare("@u", "@a[0]") + a.declare("@h", "@a[1]") + a.declare("@f", area)
    volume = a.declare("@v", a.pick("plan", "again", "@f * @h", "@h * @f", f"{area} * @h"))
    shown = a.say("area", "@f")
    return lines + a.pick("plan", "when", volume + shown, shown + volume) + a.say("volume", "@v")


TASKS = (_mean, _largest, _evens, _reverse, _prime, _sort, _volume)


def solution(a: Author, tasks: list[int]) -> str:
    """A program that reads numbers, and does the tasks, which are places in `TASKS`."""
    prompt = a.prefer("plan", "prompt", "Enter the numbers: ", "Numbers: ", "Enter numbers:", "")
    if a.java:
        main = [
            "Scanner @w = new Scanner(System.in)",
            f'System.out.{a.prefer("plan", "ln", "print", "println")}("{prompt}")',
            a.prefer("plan", "array", "int[] @a = new int[5]", "int @a[] = new int[5]"),
            *a.count("@k", "0", a.prefer("plan", "five", "5", a.size), ["@a[@k] = @w.nextInt()"]),
        ]
    else:
        words = f'input("{prompt}").split()'
        loop = ["@a = []", *a.block("for", f"@w in {words}", ["@a.append(int(@w))"])]
        ways = [f"@a = [int(@w) for @w in {words}]"], [f"@a = list(map(int, {words}))"], loop
        main = list(a.prefer("plan", "read", *ways))
    functions = []
    for number, task in enumerate(tasks):
        a.place = f"{number} "
        body, name = TASKS[task](a), f"@o{number}"
        if len(tasks) > 2 or a.pick("methods", "extracted", False, True):
            head = f"static void {name}(int[] @a)" if a.java else f"def {name}(@a)"
            functions.append(_hoisted(head, body))
            body = [f"{name}(@a)"]
        main += body
    functions.append(
        _hoisted("public static void main(String[] @z)" if a.java else "def main()", main)
    )
    random.Random(a.prefer("methods", "order", *range(9))).shuffle(functions)
    lines = [line for function in functions for line in function]
    if a.java:
        lines = ["import java.util.Scanner", "public class Main@y {", *lines, "}"]
    else:
        guarded = a.block("if", '__name__ == "__main__"', ["main()"])
        lines += a.prefer("plan", "guard", guarded, ["main()"])
    return a.rename(_laid_out(a, lines))


def _hoisted(head: str, body: list[str]) -> list[str]:
    """A function whose lines that start with `^` have been moved to its top."""
    early = [line[1:] for line in body if line[0] == "^"]
    return [f"{head} {{", *early, *(line for line in body if line[0] != "^"), "}"]


def _laid_out(a: Author, lines: list[str]) -> str:
    """Turn neutral lines into source text, with the author's indentation and comments."""
    indent = a.prefer("layout", "indent", "    ", "\t", "  ")
    generator = random.Random(a.prefer("layout", "comments", *range(1000)))
    depth = 0
    text = []
    for line in lines:
        if line == "}":
            depth -= 1
        if generator.random() < 0.15:
            text.append(f"{indent * depth}{'//' if a.java else '#'} step {generator.randrange(99)}")
        if a.java:
            ending = "" if line[-1] in "{}" else ";"
            text.append(indent * depth + line + ending)
        elif line != "}":
            text.append(indent * depth + re.sub(r" \{$", ":", line))
        if line.endswith("{"):
            depth += 1
    return "\n".join(text) + "\n"
