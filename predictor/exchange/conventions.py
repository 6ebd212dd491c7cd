"""A file's own ways of writing numbers and dates, judged from whole columns."""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import date, datetime, timedelta
from typing import Literal

from dateutil import parser

from predictor.clinical.catalogue import DATE_OF_BIRTH

from .sheets import UnreadableFile

DateOrder = Literal["dmy", "mdy"]

CLEAR_DECIMAL = re.compile(r"\d*([.,])(?:\d{1,2}|\d{4,})|(?:0|\d{4,})([.,])\d{3}")
ISO = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?")
DAY_AND_MONTH = re.compile(r"(?:[^\W\d]+[., ]+)?(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+\d{2,4}\b.*")
MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
A_DATE = re.compile(
    rf"\b(\d\d?|\d{{4}})[-/.]\d\d?[-/.](\d\d?|\d{{4}})(?!\d)|\b({MONTH})[a-z]*\W+\d\d?|^(19|20)\d\d[01]\d[0-3]\d$",
    re.IGNORECASE,
)
IN_DIGITS = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?: \d\d?:\d\d(?::\d\d)?)?")
SIX_DIGITS = re.compile(r"\d{6}\b.*")  # day, month and year in any order
SERIAL, DAY_ZERO = re.compile(r"\d{5}([.,]\d+)?"), date(1899, 12, 30)  # a spreadsheet's date that has lost its format
LONGEST_DATE = 40


class UnclearDates(UnreadableFile):
    def __init__(self, example: str) -> None:
        self.question = f"Is the day or the month first in the date “{example}”?"
        advice = "Write the dates as YYYY-MM-DD, or give their order (for a command, --dates dmy or --dates mdy)."
        super().__init__(f"{self.question} {advice}")


def decimal_mark(numbers: Iterable[str]) -> str:
    """The one mark that the clear decimals use. Empty where there are none, or both."""
    marks = {match[1] or match[2] for text in numbers if (match := CLEAR_DECIMAL.fullmatch(text))}
    return marks.pop() if len(marks) == 1 else ""


def iso_dates(
    columns: Mapping[str, Collection[str]], order: DateOrder | None, today: date
) -> dict[str, dict[str, str]]:
    """Each column's dates as YYYY-MM-DD. One that cannot be read stays, for the validator to refuse.

    A column that does not show its own order takes that of the others, if they agree.
    """
    pairs = {
        name: {text: (int(m[1]), int(m[2])) for text in dates if (m := DAY_AND_MONTH.fullmatch(text))}
        for name, dates in columns.items()
    }
    shown = {name: {a > 12 for a, b in some.values() if max(a, b) > 12 >= min(a, b)} for name, some in pairs.items()}
    read = {}
    for name, dates in columns.items():
        orders = {order == "dmy"} if order else shown[name] or set().union(*shown.values())
        unclear = min((text for text, (a, b) in pairs[name].items() if a != b and max(a, b) <= 12), default=None)
        if unclear and len(orders) != 1:
            raise UnclearDates(unclear)
        years = 120 if name == DATE_OF_BIRTH else 60
        read[name] = {text: _iso(text, True in orders and text in pairs[name], today, years) for text in dates}
        read[name] |= _serials(dates)
        if order:  # one that is the other way round casts doubt on what was said
            read[name] |= {text: text for text, (a, b) in pairs[name].items() if (b if order == "dmy" else a) > 12}
    return read


def _serials(dates: Collection[str]) -> dict[str, str]:
    """30461 may also be 030461 less its zero, so the column must hold one that cannot be read like that."""
    serials = list(filter(SERIAL.fullmatch, dates))
    if all(1 <= int(text[1:3]) <= 31 for text in serials) or any(map(SIX_DIGITS.fullmatch, dates)):
        return {}
    return {text: (DAY_ZERO + timedelta(int(text[:5]))).isoformat() for text in serials}


def _iso(text: str, day_first: bool, today: date, most_years_ago: int) -> str:
    if ISO.fullmatch(text) or SIX_DIGITS.fullmatch(text) or len(text) > LONGEST_DATE:
        return text
    try:
        if usual := IN_DIGITS.fullmatch(text):  # dateutil would take seconds over a large file
            a, b, year = map(int, usual.groups())
            return (date(year, b, a) if a > 12 or (day_first and b <= 12) else date(year, a, b)).isoformat()
        # dateutil fills in what is missing, so a whole date is one that two defaults agree on.
        first, second = (
            parser.parse(text, default=datetime(year, month, month), dayfirst=day_first, ignoretz=True).date()
            for year, month in ((2000, 1), (2004, 3))
        )
        if first != second:
            return text
        if str(first.year) in text:
            return first.isoformat()
        # A two-digit year serves only where a single century is possible.
        years = [y for y in range(today.year - most_years_ago, today.year + 1) if y % 100 == first.year % 100]
        return first.replace(year=years[0]).isoformat() if len(years) == 1 else text
    except ValueError, ArithmeticError:
        return text
