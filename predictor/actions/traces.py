"""Finds a person in what is left of imported files, where no key leads to their record."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from uuid import uuid5

from django.db.models import Exists, OuterRef, QuerySet

from predictor.clinical.catalogue import DATE_OF_BIRTH
from predictor.clinical.reading import number_key
from predictor.exchange.headers import ABOUT_A_REJECT, ID
from predictor.exchange.patient_list import is_absent
from predictor.models import Entry, Import, Patient, RejectedRow, search
from predictor.models.entries import DETAILS

from .corrections import LABELS

LABEL = "|".join(LABELS.values())
WAS = re.compile(rf"({LABEL}) was (.*?)\.(?= (?:{LABEL}) was |$)")  # as `change_details` writes it
NAMES = ("first_name", "name", "last_name")
SHORTEST_WORD, RARE_WITHIN_A_WORD, SHORTEST_PHONE = 3, 5, 7  # characters


class Traces:
    """An export may give out only what is surely theirs. An erasure must take all that may be."""

    def __init__(self, records: Sequence[Patient]) -> None:
        self.records = records
        changes = Entry.objects.filter(patient__in=records, kind=DETAILS).values_list("text", flat=True)
        earlier = [pair for text in changes for pair in WAS.findall(text) if pair[1] != "empty"]

        def ever(detail: str) -> set[str]:
            now = {str(value) for one in records if (value := getattr(one, detail))}
            return now | {value for label, value in earlier if label == LABELS[detail]}

        self._ids = {str(one.pk) for one in records}
        self._names = {name: set(search.words(name)) for name in ever("name")}
        self._words = {word for word in chain(*self._names.values()) if len(word) >= SHORTEST_WORD}
        self._numbers = set(map(number_key, ever("record_number")))
        self._births = ever(DATE_OF_BIRTH)
        phones = (search.digits(phone)[-search.LOCAL_DIGITS :] for phone in ever("phone"))
        self._phones = {phone for phone in phones if len(phone) >= SHORTEST_PHONE}
        self._unmistakable = self._ids | {email.lower() for email in ever("email")}

    def mentioned_in(self, text: str) -> bool:
        """For a file's name or an error, where one word of their name is enough."""
        words = search.words(text)
        marks = {*self._words, *self._phones, *("".join(search.words(one)) for one in (*self._names, *self._numbers))}
        within = any(mark in "".join(words) for mark in marks if len(mark) >= RARE_WITHIN_A_WORD)
        return within or not marks.isdisjoint(words) or self._plainly_in(text, set(words))

    def is_named_in(self, cells: Sequence[str]) -> bool:
        text = " ".join(cells)
        return self._plainly_in(text, set(search.words(text)))

    def _plainly_in(self, text: str, words: set[str]) -> bool:
        named = any(parts <= words if parts else name in text for name, parts in self._names.items())
        return named or any(mark in text.lower() for mark in self._unmistakable)

    def may_be_in(self, row: RejectedRow, holds: Sequence[str]) -> bool:
        """Any cell counts, since a rejected row's may be under the wrong headings."""
        text = " ".join([*row.cells, row.problem])
        words = set(search.words(text))
        if self._plainly_in(text, words) or self._has_their_phone(row.cells):
            return True
        given, partly_named = _details(row, holds), not words.isdisjoint(self._words)
        # A number could be anyone's weight, so outside its own column it must be long, and the row otherwise suspect.
        suspect = partly_named or len(row.cells) > len(holds)
        astray = [cell for cell in row.cells if suspect and len(cell) >= RARE_WITHIN_A_WORD]
        numbers = filter(None, [given.get("record_number"), *astray])
        if not self._numbers.isdisjoint(map(number_key, numbers)) or self._has_their_id(given):
            return True
        born = any(day in text for day in self._births) or any(map(self._spells_their_birth, row.cells))
        alike = (given["name"] and search.similar_names(given["name"], name) for name in self._names)
        return born and (partly_named or any(alike))

    def _spells_their_birth(self, cell: str) -> bool:
        """A date under the wrong heading is kept as it was typed, in any order."""
        return any(_numbers_in(cell) == _numbers_in(day) for day in self._births)

    def _has_their_phone(self, cells: Sequence[str]) -> bool:
        long = (cell for cell in cells if len(cell) >= SHORTEST_PHONE)
        return any(phone in search.digits(cell) for cell in long for phone in self._phones)

    def _has_their_id(self, given: dict[str, str]) -> bool:
        """Their own, or the one in another clinic's export from which theirs was made."""
        theirs = given.get(ID, "").lower()
        return bool(theirs) and not self._ids.isdisjoint((theirs, str(uuid5(self.records[0].clinic_id, theirs))))

    def is_surely(self, row: RejectedRow, holds: Sequence[str]) -> bool:
        """Their ID, their number, or their name with their date of birth. And nothing in it says otherwise."""
        given = _details(row, holds)
        name, born, number = given["name"], given.get(DATE_OF_BIRTH), given.get("record_number")
        named = any(search.name_key(name) == search.name_key(theirs) for theirs in self._names)
        numbered = any(number and number_key(number) == one.number_key for one in self.records)
        if not (self._has_their_id(given) or numbered or (named and born in self._births)):
            return False
        if number and not numbered:
            others = Patient.objects.filter(clinic=self.records[0].clinic_id).numbered(number)
            if others.exists() or any(one.record_number for one in self.records):
                return False
        run_on = len(row.cells) > len(holds) or any("\n" in cell for cell in row.cells)  # into the next person's row
        agrees = (named or not name) and (not born or born in self._births)
        return agrees and not run_on and (ID not in given or self._has_their_id(given))


def rejected_rows(jobs: QuerySet[Import]) -> Iterator[tuple[RejectedRow, list[str]]]:
    """Each with what its columns hold."""
    for job in jobs.filter(Exists(RejectedRow.objects.filter(job=OuterRef("pk")))):
        holds = [one["holds"] for one in job.columns if one["holds"] or one["heading"] not in ABOUT_A_REJECT]
        holds += [""] * (len(job.headings) - len(holds))
        yield from ((row, holds) for row in job.rejects.iterator())


def _numbers_in(text: str) -> list[str]:
    return sorted(number.lstrip("0") for number in re.findall(r"[0-9]+", text))


def _details(row: RejectedRow, holds: Sequence[str]) -> dict[str, str]:
    given = {
        column: cell
        for column, cell in zip(holds, row.cells, strict=False)
        if cell and (column in NAMES or (column in (ID, "record_number", DATE_OF_BIRTH) and not is_absent(cell)))
    }
    return given | {"name": " ".join(dict.fromkeys(" ".join(given.get(part, "") for part in NAMES).split()))}
