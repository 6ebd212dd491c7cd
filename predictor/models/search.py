"""Names, numbers and dates as they are compared: no accents, case or punctuation."""

import re
from datetime import date
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Protocol

from anyascii import anyascii
from django.db.models import Q

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*"
DATE = re.compile(
    rf"\b(\d{{4}}|\d\d?|{MONTH})(?:st|nd|rd|th)?[-/., ]+(\d\d?|{MONTH})(?:st|nd|rd|th)?[-/., ]+(\d{{1,4}})\b"
)
PHONE = re.compile(r"\+?[\d ().\-/]+")
LOCAL_DIGITS = 9  # the end of a phone number is the same with or without its country code
MOST_WORDS = 8
ALIKE_FROM = 0.85


class Person(Protocol):
    name: str
    phone: str
    record_number: str
    date_of_birth: date | None


def words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", anyascii(text).lower().replace("'", ""))


def digits(phone: str) -> str:
    return "".join(words(phone))


@lru_cache(maxsize=10_000)  # an import compares each name with many
def name_key(name: str) -> str:
    return " ".join(sorted(words(name))) or name


def text(*records: Person) -> str:
    """What a search looks in, for a person and the records merged into theirs."""
    parts = (
        [
            *("".join(words(part)) for part in one.name.split()),
            digits(one.phone),
            str(one.date_of_birth or ""),
            "".join(words(one.record_number)),
        ]
        for one in records
    )
    return " ".join(dict.fromkeys(word for some in parts for word in some if word))


def condition(typed: str) -> Q:
    """Every word must be there. A date such as 3/4/1961 is looked for with either number as the month."""
    typed = anyascii(typed).lower().strip()
    found = _all(words(typed)) if words(typed) else Q(pk=None)
    if PHONE.fullmatch(typed) and len(digits(typed)) > LOCAL_DIGITS:
        return _all([digits(typed)[-LOCAL_DIGITS:]])
    if (match := DATE.search(typed)) and (days := _dates(*match.groups())):
        rest = words(typed.replace(match[0], " "))
        # It may also be a phone or record number in three parts. The year alone rules most rows out, and so goes first.
        either = Q(*(_all([text]) for text in (*days, digits(match[0]))), _connector=Q.OR)
        return _all([min(days).split("-")[0], *rest]) & either
    return found


def _all(wanted: list[str]) -> Q:
    return Q(*(Q(search_text__contains=word) for word in wanted[:MOST_WORDS]))


def _dates(first: str, second: str, third: str) -> set[str]:
    if len(first) == 4 and first.isdecimal():
        year, orders = first, [(second, third)]
    else:
        year, orders = third, [(second, first), (first, second)]
    numbered = [(MONTHS.index(m[:3]) + 1 if m.isalpha() else int(m), int(d)) for m, d in orders if d.isdecimal()]
    return {f"{year}-{m:02}-{d:02}" for m, d in numbered if len(year) in (2, 4) and m <= 12 and d <= 31}


def alike(one: Person, other: Person) -> bool:
    """Whether two records may be one person's. A shared phone is never enough, since families share one."""
    first, second = one.date_of_birth, other.date_of_birth
    if first and first == second:
        return similar_names(one.name, other.name)
    if name_key(one.name) != name_key(other.name):
        return False
    if not (first and second):
        return same_phone(one.phone, other.phone)
    swapped = (first.year, first.month, first.day) == (second.year, second.day, second.month)
    one_slip = (first.year != second.year) + (first.month != second.month) + (first.day != second.day) == 1
    return swapped or (one_slip and same_phone(one.phone, other.phone))


def similar_names(one: str, other: str) -> bool:
    names = name_key(one), name_key(other)
    fewer, more = sorted((set(name.split()) for name in names), key=len)
    letters = SequenceMatcher(None, *names)
    return fewer <= more or (letters.quick_ratio() >= ALIKE_FROM and letters.ratio() >= ALIKE_FROM)


def same_person(one: str, other: str, same_birth_date: bool) -> bool:
    """Of two names under one record number. People marry, twins share a surname, and Mario is not Maria."""
    fewer, more = sorted((words(one), words(other)), key=len)
    if any(all(word in b or word in {w[0] for w in b} for word in a) for a, b in ((fewer, more), (more, fewer))):
        return True
    given = [(words(name.partition(",")[2] or name) or [""])[0] for name in (one, other)]
    return same_birth_date and (similar_names(one, other) or given[0] in words(other) or given[1] in words(one))


def same_phone(one: str, other: str) -> bool:
    return bool(one) and digits(one)[-LOCAL_DIGITS:] == digits(other)[-LOCAL_DIGITS:]
