"""The one check of a stored file's `format`."""

from pathlib import Path


def refuse_later_format(
    document: object, known: int, file: Path | str, error: type[Exception]
) -> None:
    """Raise `error` if a later release wrote this parsed file.

    Call it before looking at any other key, because a later format may have another shape.
    """
    found = document.get("format") if isinstance(document, dict) else None
    if type(found) is int and found > known:
        raise error(
            f"{file} has format {found}, and this grader reads format {known}. Upgrade the grader."
        )
