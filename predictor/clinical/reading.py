"""Reads one answer as people type it."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from unicodedata import normalize

from .answers import Value
from .catalogue import BLOOD_READINGS, GLUCOSES, SCREENING, YES_NO
from .fields import Field, Unit
from .problems import Unreadable

BLANKS = {"", "don't know", "don’t know", "dont know", "dont_know", "unknown", "n/a", "na", "null", "?", "-"}
YES_NO_SPELLINGS = {"y": "yes", "true": "yes", "1": "yes", "n": "no", "false": "no", "0": "no"}
SPELLINGS = {"f": "female", "woman": "female", "m": "male", "man": "male"}
LONGEST_ANSWER = 40

PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")
DECIMAL_OR_THOUSANDS = re.compile(r"(?!0)\d{1,3}([.,])\d{3}")
GROUPED = re.compile(r"(?!0)\d{1,3}(?P<group>[., '’])\d{3}((?!(?P=group))[.,]\d+)?")
TWO_PARTS = re.compile(r"(\d+)(?:[^\d.,]+(\d+[.,]?\d*)?[^\d.,]*)?")
FLAGGED = re.compile(
    r"[<>≤≥]=? ?([\d.,]+).{0,9}|([\d.,]+) ?[(\[]?(?:[hl]{1,2}|high|low|[*!↑↓]+)[)\]*!]*", re.IGNORECASE
)
OFF_THE_METER = {("mg_dl", "hi"): 600, ("mg_dl", "lo"): 40, ("mmol_l", "hi"): 8}  # for glucose, and for ketones
OTHER_MARKS = str.maketrans("٫．٬，\u00a0\u202f", "..,,  ")


def is_blank(text: str) -> bool:
    return text.strip().casefold() in BLANKS


def number_key(record_number: str) -> str:
    """People retype a record number with other spaces and case, and a spreadsheet drops its leading zeros."""
    return "".join(record_number.split()).lower().lstrip("0") or record_number


def read_number(text: str, decimal_mark: str = "") -> float:
    """`decimal_mark` is the mark that the rest of the file uses, where that is known."""
    digits = text.translate(OTHER_MARKS)
    if match := DECIMAL_OR_THOUSANDS.fullmatch(digits):
        small = float(digits.replace(",", "."))
        if match[1] == "," and not decimal_mark:
            raise _ambiguous(text, small)
        return small if match[1] == (decimal_mark or ".") else round(small * 1000)
    if match := GROUPED.fullmatch(digits):
        digits = digits.replace(match["group"], "")
    if not PLAIN.fullmatch(digits):
        raise Unreadable("not_a_number", value=text)
    return float(digits.replace(",", "."))  # float() reads the digits of every script


def _may_be_thousands(text: str) -> bool:
    return bool(DECIMAL_OR_THOUSANDS.fullmatch(text.translate(OTHER_MARKS)))


def _ambiguous(text: str, small: float) -> Unreadable:
    return Unreadable("ambiguous_number", value=text, small=f"{small:g}", large=round(small * 1000))


@lru_cache(maxsize=50_000)  # A large file repeats the same few thousand cells.
def read_value(field: Field, unit: Unit | None, text: str, decimal_mark: str) -> Value | None:
    if is_blank(text):
        return None
    text = text.strip()
    if len(text) > LONGEST_ANSWER:
        text = text[:LONGEST_ANSWER] + "…"
    if unit is None:
        return _read_choice(field, text)
    if unit.parts:
        text, amount = _read_two_parts(text, *unit.parts)
    else:
        if text.casefold().endswith(unit.label.casefold()):
            text = text[: -len(unit.label)].strip() or text
        amount = read_number(text, decimal_mark)
        if not decimal_mark and _may_be_thousands(text) and all(field.allows(amount * n, unit) for n in (1, 1000)):
            raise _ambiguous(text, amount)
    if amount in field.blanks:
        return None
    if not field.allows(amount, unit):
        raise _out_of_range(field, unit, text, amount)
    doubtful = field.clinical_name in GLUCOSES and may_be_the_other_unit(amount, unit.suffix)
    return Value(text, unit.suffix, amount, unit.to_standard(amount), doubtful)


def roughly(field: Field, unit: Unit | None, text: str, decimal_mark: str) -> Value | None:
    """Of a blood result such as `>600`, `650 H` or `HI`. It is never stored, but it can show that care is urgent."""
    if not unit or field.clinical_name not in BLOOD_READINGS:
        return None
    standard = SCREENING.by_name[field.clinical_name].units[0].suffix
    text = text.strip()
    if amount := OFF_THE_METER.get((standard, text.casefold())):
        return Value(text, standard, amount, amount)
    with suppress(Unreadable):
        if (match := FLAGGED.fullmatch(text)) and (
            value := read_value(field, unit, match[1] or match[2], decimal_mark)
        ):
            past = {"<": 0.999, ">": 1.001}.get(text[0], 1) if "=" not in text else 1
            return replace(value, amount=value.amount * past, standard=value.standard * past)
    return None


def may_be_the_other_unit(glucose: float, unit: str) -> bool:
    return glucose < 40 if unit == "mg_dl" else glucose > 40


def as_code(text: str) -> str:
    """`Very good` is `very_good`, and `1.0` is `1`."""
    return re.sub(
        r"(?<=\d)[.,]0+$", "", re.sub(r"[\s-]+", "_", normalize("NFKC", text).strip().removesuffix(".").casefold())
    )


def _read_choice(field: Field, text: str) -> Value:
    word = as_code(text)
    word = (YES_NO_SPELLINGS if field.choices is YES_NO else field.codes).get(word, word)
    word = SPELLINGS.get(word, word)
    if word not in field.choices:
        raise Unreadable("not_a_choice", value=text, choices=", ".join(field.choices))
    return Value(word)


def _read_two_parts(text: str, big: str, small: str, per: int) -> tuple[str, float]:
    """The large part must be whole, because people write 5.7 for five feet seven."""
    match = TWO_PARTS.fullmatch(text)
    if not match or (rest := read_number(match[2] or "0")) >= per:
        raise Unreadable("not_two_parts", value=text, big=big, small=small, per=per)
    return f"{match[1]} {big} {match[2] or 0} {small}", int(match[1]) * per + rest


def _out_of_range(field: Field, unit: Unit, text: str, amount: float) -> Unreadable:
    code = "too_high" if unit.to_standard(amount) > field.possible[1] else "too_low"
    others = [] if unit.parts else [other for other in field.units if not other.parts]
    if likely := next((other for other in others if field.allows(amount, other)), None):
        return Unreadable(f"{code}_for_unit", value=text, unit=unit.label, other=likely.label)
    low, high = (_bound(unit, limit) for limit in field.possible)
    return Unreadable(code, value=text, unit=unit.label, low=low, high=high)


def _bound(unit: Unit, standard: float) -> str:
    amount = max(unit.from_standard(standard), unit.lowest)
    if unit.parts:
        big, small, per = unit.parts
        return f"{round(amount) // per} {big} {round(amount) % per} {small}"
    return f"{round(amount, 1):g}"
