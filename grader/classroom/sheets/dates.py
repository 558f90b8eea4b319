"""Dates as people and spreadsheets spell them. What could be two dates is refused, not guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, timezone, tzinfo

from grader.classroom.sheets.reader import squash

# English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = (
    "january januar janvier enero janeiro gennaio januari janner",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mars marzo marco maart mrz mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
_FILLERS = (
    "monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag "
    "freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes "
    "miercoles jueves viernes sabado domingo the uhr at of de a um t st nd rd th er"
)
_CLOCK = re.compile(
    r"(?<![\d:])(?P<hour>\d\d?)"
    r"(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?= ?[ap]\.? ?m\b))"
    r" ?(?:(?P<half>[ap])\.? ?m\b\.?)?"
    r" ?(?P<utc>z\b|utc|gmt)? ?(?P<offset>[-+]\d\d?(?::?\d\d)?)?"
    r"(?: ?(?!oct|sat|sept)(?P<zone>[a-z]{1,3}t)\b)?"
)
_DAY_AND_MONTH = re.compile(r"(?<![\d/-])(\d\d?)[/-](\d\d?)[/-]\d{2,4}")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_ADVICE = "Write it as 2026-03-24 23:59."


def month_number(word: str) -> int | None:
    """The month that a name or its abbreviation means."""
    word = squash(word)
    found = [
        number
        for number, names in enumerate(_MONTHS, 1)
        if len(word) >= 3 and any(name.startswith(word) for name in names.split())
    ]
    return found[0] if len(found) == 1 else None


def day_comes_first(column: Iterable[str]) -> bool | None:
    """What a column's dates, such as 24/03/2026, show of their order. None if nothing, or both."""
    pairs = [found for text in column if (found := _DAY_AND_MONTH.search(text))]
    day_first = any(int(pair[1]) > 12 for pair in pairs)
    month_first = any(int(pair[2]) > 12 for pair in pairs)
    return day_first if day_first != month_first else None


def parse_moment(
    cell: str, zone: tzinfo | None, day_first: bool | None = None, *, needs_time: bool = False
) -> datetime:
    """A date and time. A date alone means the end of that day. Raises ValueError with advice.

    The result has no zone unless the text has. `zone` only explains abbreviations such as EST.
    """
    text = " ".join(cell.casefold().split())
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        seconds = round(float(text.replace(",", ".")) * 86400)
        return _SPREADSHEET_EPOCH + timedelta(
            seconds=seconds if seconds % 86400 else seconds + 86399
        )
    if re.fullmatch(r"1\d{9}(\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), timezone.utc)
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(?!\d)", r"\1-\2-\3", text)
    text = re.sub(r"(?<=\d)[t ](\d\d)(\d\d)(\d\d)(?!\d)", r" \1:\2:\3", text)
    text = re.sub(r" (\d\d?)\.(\d\d)(?=$| ?[ap]m| uhr)", r" \1:\2", text)
    clock = _CLOCK.search(text)
    day = _day(cell, _CLOCK.sub(" ", text, 1), day_first)
    if clock is None:
        if needs_time:
            raise ValueError(f'"{cell}" has no time of day. {_ADVICE}')
        return datetime.combine(day, time(23, 59, 59))
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if (
        (hour, minute, second) > (24, 0, 0)
        or max(minute, second) > 59
        or (clock["half"] and hour > 12)
    ):
        raise ValueError(f'"{cell}" has no such time of day. {_ADVICE}')
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    moment = datetime.combine(day, time()) + timedelta(hours=hour, minutes=minute, seconds=second)
    return _zoned(cell, moment, clock, zone)


def _zoned(cell: str, moment: datetime, clock: re.Match[str], zone: tzinfo | None) -> datetime:
    if offset := re.fullmatch(r"([-+])(\d\d??):?(\d\d)?", clock["offset"] or ""):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        if shift > timedelta(hours=14):
            raise ValueError(f'"{cell}" has no such time zone. {_ADVICE}')
        return moment.replace(tzinfo=timezone(-shift if offset[1] == "-" else shift))
    if clock["utc"]:
        return moment.replace(tzinfo=timezone.utc)
    if clock["zone"] and (moment.replace(tzinfo=zone).tzname() or "").lower() != clock["zone"]:
        raise ValueError(
            f'"{cell}" is not in the zone of the rubric on that day. '
            f"Replace {clock['zone'].upper()} by an offset such as -05:00."
        )
    return moment


def _day(cell: str, text: str, day_first: bool | None) -> date:
    unreadable = ValueError(f'"{cell}" is not a date with a day, a month and a year. {_ADVICE}')
    numbers = re.findall(r"\d+", text)
    words = re.findall(r"[^\W\d_]+", text)
    months = [month for word in words if (month := month_number(word))]
    for word in words:
        is_filler = any(filler.startswith(squash(word)) for filler in _FILLERS.split())
        if not is_filler and not month_number(word):
            raise unreadable
    if len(numbers) + bool(months) != 3:
        raise unreadable
    values = [int(number) for number in numbers]
    if months:
        day, year = reversed(values) if len(numbers[0]) == 4 else values
        month = months[-1]
    elif len(numbers[0]) == 4:
        year, month, day = values
    else:
        day, month, year = values
        if max(day, month) <= 12 and day != month and "." not in text and day_first is None:
            raise ValueError(
                f'"{cell}" may be day {day} of month {month}, or day {month} of month {day}. '
                + _ADVICE
            )
        if month > 12 or (day <= 12 and day_first is False):
            day, month = month, day
    try:
        found = date(year + 2000 if year < 100 else year, month, day)
    except (ValueError, OverflowError):
        raise ValueError(f'"{cell}" is not a day of the calendar. {_ADVICE}') from None
    if not 1990 < found.year < 2200:
        raise unreadable
    return found
