"""Checks who a file's row or a record system says that someone is."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any
from uuid import UUID

from django.conf import settings
from django.conf.locale import LANG_INFO
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from diabetesapp import languages
from predictor.clinical.catalogue import DATE_OF_BIRTH, SCREENING
from predictor.clinical.follow_up import ENDINGS, Contact
from predictor.clinical.problems import Problem, Unreadable
from predictor.clinical.reading import as_code, read_value
from predictor.clinical.reports import as_date
from predictor.exchange.headers import ID
from predictor.exchange.patient_list import OUR_ID, Arrival, is_absent
from predictor.models import Patient

from .identity import validate_phone

NAME_PARTS = ("first_name", "last_name")
VALIDATORS: dict[str, Callable[[str], object]] = {"phone": validate_phone, "email": validate_email}
ROUNDED_BY_A_SPREADSHEET = re.compile(r"\d([.,]\d+)?e\+\d+", re.IGNORECASE)
LONGEST = {name: Patient._meta.get_field(name).max_length for name in ("name", "record_number", "phone", "email")}  # type: ignore[union-attr]


class Who:
    def __init__(self, arrival: Arrival) -> None:
        self.problems = list(arrival.problems)
        given = {name: text for name, text in arrival.details.items() if "name" in name or not is_absent(text)}
        self.id = self._id(given.get(ID, ""))
        # A phone or an email that cannot be used must not hold up a result.
        self.unusable = {name: given.pop(name) for name in VALIDATORS if name in given and _fault(name, given[name])}
        self.details = self._details(given)  # by the patient's columns
        if born := as_date(arrival.report.typed.get(DATE_OF_BIRTH, "")):
            self.details[DATE_OF_BIRTH] = born
        self.number: str = self.details.get("record_number", "")
        self.ended = self._ended(given.get("ended", ""))
        self.language = _languages().get(as_code(given.get("language", "")), settings.LANGUAGE_CODE)
        self.opted_out = self._opted_out(given.get("opted_out", ""))
        if not (self.id or self.number or "name" in self.details or self.problems):
            self.refuse("name", "A row needs a name or a record number.")

    def refuse(self, column: str, message: str) -> None:
        self.problems.append(Problem(column, "other", {"message": message}))

    def _id(self, text: str) -> UUID | None:
        if text and not OUR_ID.fullmatch(text):
            self.refuse(ID, f"“{text[:40]}” is not an ID from an export. Leave it empty for a new patient.")
            return None
        return UUID(text) if text else None

    def _details(self, given: dict[str, str]) -> dict[str, Any]:
        name = given.get("name", "")
        first, last = (
            "" if f" {given.get(part)} " in f" {name.replace(',', ' ')} " else given.get(part, "")
            for part in NAME_PARTS
        )
        texts = given | {"name": " ".join(f"{first} {name} {last}".split())}
        details: dict[str, Any] = {}
        for column in LONGEST:
            if (text := texts.get(column)) and (fault := _fault(column, text)):
                self.refuse(column, fault)
            elif text:
                details[column] = text
        return details

    def _ended(self, text: str) -> Contact | None:
        choices = {ending.value: ending for ending in ENDINGS}
        if text and as_code(text) not in choices:
            self.problems.append(Problem("ended", "not_a_choice", {"value": text[:40], "choices": ", ".join(choices)}))
        return choices.get(as_code(text))

    def _opted_out(self, text: str) -> bool:
        try:
            return bool((value := read_value(SCREENING.by_name["active"], None, text, "")) and value.typed == "yes")
        except Unreadable as error:
            self.problems.append(Problem("opted_out", error.code, error.params))
            return False


def _fault(column: str, text: str) -> str:
    """Why a detail cannot be stored, if it cannot."""
    if len(text) > (LONGEST[column] or 0):
        return f"It is longer than {LONGEST[column]} characters."
    if ROUNDED_BY_A_SPREADSHEET.fullmatch(text):
        return f"A spreadsheet has rounded it to {text}. Format the column as text."
    try:
        VALIDATORS.get(column, str)(text)
    except ValidationError as error:
        return f"“{text}” cannot be used. {error.messages[0]}"
    return ""


@cache
def _languages() -> dict[str, str]:
    """By code, by its own name and by its English one."""
    english = {code: LANG_INFO[code].get("name", code) if code in LANG_INFO else code for code, _ in settings.LANGUAGES}
    return {as_code(str(word)): code for code, own in languages.names() for word in (code, own, english[code])}
