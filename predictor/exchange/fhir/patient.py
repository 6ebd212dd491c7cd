"""Whom a record system's bundle is about."""

import re
from collections.abc import Iterator
from typing import Any

from predictor.clinical.catalogue import DATE_OF_BIRTH
from predictor.exchange.headers import ID

from . import codes
from .elements import at, coded, each, text

NOT_RECORD_NUMBERS = {"SS", "DL", "PPN"}  # social security, driving licence, passport
THEIR_SYSTEMS = re.compile(r"us-ssn|passport|2\.16\.840\.1\.113883\.4\.(1$|3\.|330\.)")


def answers(patient: object) -> dict[str, str]:
    """Sex at birth is an Observation's if there is one, else US Core's extension, else the Patient's gender."""
    born_as = (text(one, "valueCode") for one in each(patient, "extension") if text(one, "url") == codes.BIRTH_SEX)
    sexes = (sex for sex in (*born_as, text(patient, "gender")) if sex.lower() in ("f", "m", "female", "male"))
    return {"sex": next(sexes, ""), DATE_OF_BIRTH: text(patient, "birthDate")}


def details(patient: object) -> dict[str, str]:
    found = {
        "name": (_full_name(name) for name in _by_use(patient, "name")),
        "record_number": numbers(patient),
        ID: (text(one, "value") for one in each(patient, "identifier") if text(one, "system") == codes.PATIENT),
    }
    for kind in ("phone", "email"):
        found[kind] = [text(one, "value") for one in _by_use(patient, "telecom") if text(one, "system") == kind]
    return {name: first for name, some in found.items() if (first := next(filter(None, some), ""))}


def numbers(patient: object) -> list[str]:
    """Those that may be the clinic's record number, the likeliest first."""
    typed = [(one, coded(at(one, "type"))) for one in _by_use(patient, "identifier") if text(one, "value")]
    return [
        text(one, "value")
        for one, kinds in sorted(typed, key=lambda pair: "MR" not in pair[1])
        if NOT_RECORD_NUMBERS.isdisjoint(kinds)
        and (system := text(one, "system")) != codes.PATIENT
        and not THEIR_SYSTEMS.search(system)
    ]


def is_the_subject(entry: object, resource: object) -> bool:
    """`entry` holds the Patient."""
    reference = text(resource, "subject", "reference").partition("/_history/")[0]
    url, own = text(entry, "fullUrl"), text(entry, "resource", "id")
    if not reference:
        numbered = (text(one, "value") for one in each(entry, "resource", "identifier"))
        return text(resource, "subject", "identifier", "value") in ("", *numbered)
    if reference == url or url.endswith(f"/{reference}"):
        return True
    return bool(own) and (reference in (f"urn:uuid:{own}", f"#{own}") or f"/{reference}".endswith(f"/Patient/{own}"))


def _by_use(patient: object, key: str) -> Iterator[Any]:
    current = (one for one in each(patient, key) if text(one, "use") != "old")
    return iter(sorted(current, key=lambda one: text(one, "use") not in ("official", "usual", "mobile")))


def _full_name(name: object) -> str:
    return text(name, "text") or " ".join([*map(text, each(name, "given")), text(name, "family")]).strip()
