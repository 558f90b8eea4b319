"""Read dates as people and spreadsheets spell them. What could be two dates is refused.

No date library is used, because a date decides a late penalty. `dateparser`, even in its strict
mode, guesses at `05/04/2026` and takes the German `05.04.2026` for the 4th of May. It also reads
neither a spreadsheet's serial numbers nor `20260324T211500`.
"""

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
_SHORTEST_MONTH_NAME = 3
# Words that a date may hold and that add nothing to it. Their abbreviations count too.
_FILLERS = (
    "monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag "
    "freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes "
    "miercoles jueves viernes sabado domingo segunda terca quarta quinta sexta feira "
    "the uhr at of de a as um t st nd rd th er"
).split()
_CLOCK = re.compile(
    r"(?<![\d:])(?P<hour>\d\d?)"
    # Minutes may be left out only before AM or PM.
    r"(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?= ?[ap]\.? ?m\b))"
    r" ?(?:(?P<half>[ap])\.? ?m\b\.?)?"
    r" ?(?P<utc>z\b|utc|gmt)? ?(?P<offset>[-+]\d\d?(?::?\d\d)?)?"
    # A zone's abbreviation, such as EST, ends in T.
    r"(?: ?(?!oct|sat|sept)(?P<zone>[a-z]{1,3}t)\b)?"
)
_OFFSET = re.compile(r"(?P<sign>[-+])(?P<hours>\d\d??):?(?P<minutes>\d\d)?")
_LARGEST_OFFSET = timedelta(hours=14)
_DAY_AND_MONTH = re.compile(r"(?<![\d/-])(\d\d?)[/-](\d\d?)[/-]\d{2,4}")
# Days since the epoch below, with the time of day as a fraction.
_SERIAL_NUMBER = re.compile(r"[3-6]\d{4}([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_SECONDS_PER_DAY = 24 * 60 * 60
# In seconds or in milliseconds.
_UNIX_TIME = re.compile(r"(?P<seconds>1\d{9})(\d{3})?")
_END_OF_DAY = time(23, 59, 59)
_PLAUSIBLE_YEARS = range(1991, 2200)
_ADVICE = "Write it as 2026-03-24 23:59."


def parse_moment(
    cell: str, zone: tzinfo | None, day_first: bool | None = None, *, needs_time: bool = False
) -> datetime:
    """Read a date and time. A date alone means the end of that day. Raises ValueError with advice.

    The result has no zone unless the text has one. `zone` only explains abbreviations such as EST.
    `day_first` settles a date like 05/04/2026: see `day_comes_first`.
    """
    text = " ".join(cell.casefold().split())
    if _SERIAL_NUMBER.fullmatch(text):
        return _from_serial_number(text)
    unix_time = _UNIX_TIME.fullmatch(text)
    if unix_time:
        return datetime.fromtimestamp(int(unix_time["seconds"]), timezone.utc)
    text = _with_usual_separators(text)
    clock = _CLOCK.search(text)
    day = _day(cell, _CLOCK.sub(" ", text, 1), day_first)
    if clock is None:
        if needs_time:
            raise ValueError(f'"{cell}" has no time of day. {_ADVICE}')
        return datetime.combine(day, _END_OF_DAY)
    moment = datetime.combine(day, time()) + _since_midnight(cell, clock)
    return _with_zone(cell, moment, clock, zone)


def moment_or_none(text: str) -> datetime | None:
    """Read a time that an LMS wrote. None if it is unclear."""
    try:
        return parse_moment(text, None)
    except ValueError:
        return None


def day_comes_first(column: Iterable[str]) -> bool | None:
    """Whether a column's dates put the day before the month, as 24/03/2026 proves.

    None if no date shows the order, or if they contradict each other.
    """
    day_first = False
    month_first = False
    for text in column:
        numbers = _DAY_AND_MONTH.search(text)
        if numbers:
            day_first |= int(numbers[1]) > 12
            month_first |= int(numbers[2]) > 12
    if day_first == month_first:
        return None
    return day_first


def _from_serial_number(text: str) -> datetime:
    seconds = round(float(text.replace(",", ".")) * _SECONDS_PER_DAY)
    moment = _SPREADSHEET_EPOCH + timedelta(seconds=seconds)
    if seconds % _SECONDS_PER_DAY == 0:
        return datetime.combine(moment.date(), _END_OF_DAY)
    return moment


def _with_usual_separators(text: str) -> str:
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(?!\d)", r"\1-\2-\3", text)  # 20260324
    text = re.sub(r"(?<=\d)[t ](\d\d)(\d\d)(\d\d)(?!\d)", r" \1:\2:\3", text)  # T211500
    return re.sub(r" (\d\d?)\.(\d\d)(?=$| ?[ap]m| uhr)", r" \1:\2", text)  # 21.15 Uhr


def _since_midnight(cell: str, clock: re.Match[str]) -> timedelta:
    """The time of day. It is a duration because 24:00 is allowed."""
    hour = int(clock["hour"])
    minute = int(clock["minute"] or 0)
    second = int(clock["second"] or 0)
    is_past_midnight = (hour, minute, second) > (24, 0, 0)
    if is_past_midnight or minute > 59 or second > 59 or (clock["half"] and hour > 12):
        raise ValueError(f'"{cell}" has no such time of day. {_ADVICE}')
    if clock["half"] == "a":
        hour = hour % 12
    elif clock["half"] == "p":
        hour = hour % 12 + 12
    return timedelta(hours=hour, minutes=minute, seconds=second)


def _with_zone(cell: str, moment: datetime, clock: re.Match[str], zone: tzinfo | None) -> datetime:
    """Attach an offset or UTC. An abbreviation is only checked, since many mean several zones."""
    offset = _OFFSET.fullmatch(clock["offset"] or "")
    if offset:
        shift = timedelta(hours=int(offset["hours"]), minutes=int(offset["minutes"] or 0))
        if shift > _LARGEST_OFFSET:
            raise ValueError(f'"{cell}" has no such time zone. {_ADVICE}')
        if offset["sign"] == "-":
            shift = -shift
        return moment.replace(tzinfo=timezone(shift))
    if clock["utc"]:
        return moment.replace(tzinfo=timezone.utc)
    if clock["zone"] and (moment.replace(tzinfo=zone).tzname() or "").lower() != clock["zone"]:
        raise ValueError(
            f'"{cell}" is not in the zone of the rubric on that day. '
            f"Replace {clock['zone'].upper()} by an offset such as -05:00."
        )
    return moment


def _day(cell: str, text: str, day_first: bool | None) -> date:
    """The date in `text`, which is the cell without its time of day."""
    numbers = re.findall(r"\d+", text)
    named_month = _named_month(cell, text)
    numbers_needed = 2 if named_month else 3
    if len(numbers) != numbers_needed:
        raise _not_a_date(cell)
    values = list(map(int, numbers))
    year_first = len(numbers[0]) == 4
    if named_month:
        month = named_month
        if year_first:
            year, day = values
        else:
            day, year = values
    elif year_first:
        year, month, day = values
    else:
        first, second, year = values
        day, month = _day_and_month(cell, first, second, day_first, has_dots="." in text)
    if year < 100:
        year += 2000
    try:
        found = date(year, month, day)
    except (ValueError, OverflowError):
        raise ValueError(f'"{cell}" is not a day of the calendar. {_ADVICE}') from None
    if found.year not in _PLAUSIBLE_YEARS:
        raise _not_a_date(cell)
    return found


def _day_and_month(
    cell: str, first: int, second: int, day_first: bool | None, *, has_dots: bool
) -> tuple[int, int]:
    """Put the two leading numbers of a date in the order day, month."""
    either_order_fits = first <= 12 and second <= 12 and first != second
    # A date with dots has the day first.
    if either_order_fits and not has_dots and day_first is None:
        raise ValueError(
            f'"{cell}" may be day {first} of month {second}, or day {second} of month {first}. '
            + _ADVICE
        )
    if second > 12 or (first <= 12 and day_first is False):
        return second, first
    return first, second


def _named_month(cell: str, text: str) -> int | None:
    """The month that a date spells out, if any. Any other word but a filler is an error."""
    named = None
    for word in map(squash, re.findall(r"[^\W\d_]+", text)):
        month = _month_number(word)
        if month:
            named = month  # The last one counts, since "mar" may also be a Tuesday.
        elif not any(filler.startswith(word) for filler in _FILLERS):
            raise _not_a_date(cell)
    return named


def _month_number(word: str) -> int | None:
    """The one month whose name starts with this squashed word."""
    if len(word) < _SHORTEST_MONTH_NAME:
        return None
    months = []
    for number, names in enumerate(_MONTHS, 1):
        if any(name.startswith(word) for name in names.split()):
            months.append(number)
    return months[0] if len(months) == 1 else None


def _not_a_date(cell: str) -> ValueError:
    return ValueError(f'"{cell}" is not a date with a day, a month and a year. {_ADVICE}')
