"""Find the comments of a Python file. The syntax tree has none."""

import re

from grader.inspection.comments import explains
from grader.languages.python.inspection.source import Source
from grader.notebook_script import added_lines

# A string may lack its end, so that no match fails after a long search.
_COMMENT_OR_STRING = re.compile(
    r"""(?sx) (\#[^\n]*)
    | "{3} (?: [^"\\]+ | \\. | "(?!"") )* "{0,3} | " (?: [^"\\\n]+ | \\. )* "?
    | '{3} (?: [^'\\]+ | \\. | '(?!'') )* '{0,3} | ' (?: [^'\\\n]+ | \\. )* '?"""
)
_FOR_A_TOOL = re.compile(r"#(!|\s*(noqa|type:|ruff:|pylint:|fmt:|-\*-))")


def lines_without_comments(source: Source) -> list[str]:
    """Return each line of the file up to its `#`."""

    def unless_comment(found: re.Match[str]) -> str:
        return "" if found[1] else found[0]

    return _COMMENT_OR_STRING.sub(unless_comment, "\n".join(source.lines)).split("\n")


def explaining_lines(source: Source) -> set[int]:
    """Return the lines that have a comment or a docstring which is written for a reader."""
    ours = added_lines(source.lines)
    code_lines = lines_without_comments(source)
    found = set()
    for number, (line, code) in enumerate(zip(source.lines, code_lines, strict=True), 1):
        comment = line[len(code) :]
        may_be_code = True
        if number in source.docstring_lines:
            comment = line.strip().strip("\"'")
            # Words right after the quotes are a docstring, even if they read "return length".
            may_be_code = line.lstrip().startswith(comment)
        is_for_a_tool = line in ours or _FOR_A_TOOL.match(comment)
        if not is_for_a_tool and explains(comment, may_be_code=may_be_code):
            found.add(number)
    return found
