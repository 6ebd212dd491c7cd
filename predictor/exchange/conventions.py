"""A file's own ways of writing numbers and dates, judged from whole columns."""

import re
from collections.abc import Collection, Iterable
from datetime import date, datetime
from typing import Literal

from dateutil import parser

from .sheets import UnreadableFile

DateOrder = Literal["dmy", "mdy"]

CLEAR_DECIMAL = re.compile(r"\d*([.,])(?:\d{1,2}|\d{4,})|(?:0|\d{4,})([.,])\d{3}")
DAY_AND_MONTH = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+\d{2,4}\b.*")


def decimal_mark(numbers: Iterable[str]) -> str:
    """The one mark that the clear decimals use. Empty where there are none, or both."""
    marks = {match[1] or match[2] for text in numbers if (match := CLEAR_DECIMAL.fullmatch(text.strip()))}
    return marks.pop() if len(marks) == 1 else ""


def iso_dates(dates: Collection[str], order: DateOrder | None, today: date) -> dict[str, str]:
    """Each birth date as YYYY-MM-DD. One that cannot be read stays, for the validator to refuse."""
    order = order or _order(dates)
    return {text: _iso(text.strip(), order, today) for text in dates}


def _order(dates: Collection[str]) -> DateOrder:
    pairs = {text: (int(m[1]), int(m[2])) for text in dates if (m := DAY_AND_MONTH.fullmatch(text.strip()))}
    day_first = any(a > 12 >= b for a, b in pairs.values())
    month_first = any(b > 12 >= a for a, b in pairs.values())
    unclear = min((text for text, (a, b) in pairs.items() if a != b and max(a, b) <= 12), default=None)
    if unclear and day_first == month_first:
        raise UnreadableFile(
            f"Is the day or the month first in the birth date “{unclear}”? "
            "Write the dates as YYYY-MM-DD, or give their order (for a command, --dates dmy or --dates mdy)."
        )
    return "dmy" if day_first else "mdy"


def _iso(text: str, order: DateOrder, today: date) -> str:
    day_first = order == "dmy" and bool(DAY_AND_MONTH.fullmatch(text))
    try:
        # dateutil fills in what is missing, so a whole date is one that two defaults agree on.
        first, second = (
            parser.parse(text, default=datetime(year, month, month), dayfirst=day_first, ignoretz=True).date()
            for year, month in ((2000, 1), (2004, 3))
        )
        if first != second:
            return text
        if str(first.year) in text:
            return first.isoformat()
        # A two-digit year serves only where a single century gives a possible age.
        years = [y for y in range(today.year - 120, today.year + 1) if y % 100 == first.year % 100]
        return first.replace(year=years[0]).isoformat() if len(years) == 1 else text
    except (ValueError, OverflowError):
        return text
