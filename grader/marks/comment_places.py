"""Find a comment's lines in the work as it is now, which may have changed since."""

from collections.abc import Mapping

from grader.marks import records
from grader.results import Comment


def placed(key: str, comment: records.Comment, sources: Mapping[str, str]) -> Comment:
    """The comment at its lines. It follows them if they moved, and has none if they went."""
    file = _file_named(comment, sources)
    line = comment.line
    if line and comment.code:
        file, line = _place_of_code(file, comment, sources)
    length = sources[file].count("\n") + 1 if file in sources else 0
    if line > length:
        line = 0
    last_line = min(line + max(comment.last_line - comment.line, 0), length)
    return Comment(
        id=key,
        text=comment.text,
        file=file or None,
        line=line or None,
        last_line=last_line if line else None,
        points=comment.points,
        category=comment.category or None,
    )


def _file_named(comment: records.Comment, sources: Mapping[str, str]) -> str:
    """A sheet may leave out a file's folder, and the name of an only file."""
    if comment.file in sources or not (comment.file or comment.line):
        return comment.file
    fitting = [name for name in sources if not comment.file or name.endswith(f"/{comment.file}")]
    return fitting[0] if len(fitting) == 1 else comment.file


def _place_of_code(
    file: str, comment: records.Comment, sources: Mapping[str, str]
) -> tuple[str, int]:
    """The nearest such line in the file, or else the only one elsewhere, as in another cell."""
    own = _lines_with(comment.code, sources.get(file, ""))
    if own:
        return file, min(own, key=lambda number: abs(number - comment.line))
    elsewhere = []
    for name, source in sources.items():
        elsewhere += [(name, number) for number in _lines_with(comment.code, source)]
    return elsewhere[0] if len(elsewhere) == 1 else (file, 0)


def _lines_with(code: str, source: str) -> list[int]:
    return [number for number, text in enumerate(source.split("\n"), 1) if text.strip() == code]
