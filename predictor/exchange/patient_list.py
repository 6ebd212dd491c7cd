"""A clinic's own list, to import. Someone is there to answer questions about its columns."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from predictor.clinical.catalogue import DATE_OF_BIRTH, DIASTOLIC, SCREENING, SYSTOLIC
from predictor.clinical.problems import Problem
from predictor.clinical.reading import DECIMAL_OR_THOUSANDS, is_blank, number_key, read_number
from predictor.clinical.reports import DATE_COLUMN, MARKS, MEASURED_ON, Report, as_date, turn

from .conventions import A_DATE, DateOrder, UnclearDates
from .headers import ABOUT_A_REJECT, DETAILS, ID, IGNORED, PRESSURE, PRESSURE_DATE, Headings, key_of
from .sheets import Row, UnreadableFile
from .table import ACTIVE, Column, Reading, Table

OUR_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
NOTHING = re.compile(r"0+|none|nil|no|new|pending|tbc|tbd|no (phone|email|number)", re.IGNORECASE)
EXAMPLES = 3
MOST_ROWS_EACH = 200

# What a column can be said to hold, in groups, with the words for it.
TARGETS = {
    "Who": {
        "record_number": "Record number", "name": "Name", "first_name": "First name", "last_name": "Last name",
        DATE_OF_BIRTH: "Date of birth", "phone": "Phone", "email": "Email", "language": "Language",
        "opted_out": "Wants no messages", "ended": "Declined, moved or died", ID: "ID from an export",
    },
    "Measurements": {
        column: f"{field.label}, in {unit.label}" for column, (field, unit) in SCREENING.columns.items() if unit
    } | {PRESSURE: "Blood pressure, as 120/80"},
    "Answers": {column: field.label for column, (field, unit) in SCREENING.columns.items() if not unit}
    | {MARKS: "Marks on tests, from an export"},
    "Dates": {MEASURED_ON: "Date of the whole row", PRESSURE_DATE: "Date of: Blood pressure"}
    | {column: f"Date of: {SCREENING.by_name[name].label}" for name, column in DATE_COLUMN.items()},
}  # fmt: skip
WORDS = {name: words for group in TARGETS.values() for name, words in group.items()}


@dataclass(frozen=True)
class Choices:
    """What someone has said about a file."""

    columns: Mapping[str, str] = field(default_factory=dict)  # by heading. An empty one is ignored
    dates: DateOrder | None = None
    measured_on: str = ""  # for rows that have no date


@dataclass(frozen=True, slots=True)
class Arrival:
    """One person's details and values, from a row or from another system."""

    details: Mapping[str, str]
    report: Report
    problems: list[Problem]
    other_numbers: Sequence[str] = ()  # any of which may be the clinic's
    corrected: Collection[str] = ()  # the fields whose value replaces one that was sent before
    withdrawn: Sequence[Report] = ()  # values that should never have been sent


def is_absent(detail: str) -> bool:
    """Lists have words for a number that is missing, and two people must not share such a one."""
    return is_blank(detail) or bool(NOTHING.fullmatch(detail))


class PatientList:
    """Its rows can be read once it has no `questions`."""

    def __init__(self, path: Path, today: date, choices: Choices) -> None:
        self.table, self._choices, self._today = Table(path, Headings(SCREENING, importing=True)), choices, today
        if not self.table.rows:
            raise UnreadableFile("It has no rows under its header.")
        self.columns = self._guesses()
        self.examples = [self._examples(place) for place in range(len(self.columns))]
        for place, column in enumerate(self.columns):
            if column.heading in choices.columns:
                self.columns[place] = Column(column.heading, choices.columns[column.heading])
        self._held = {column.holds for column in self.columns}
        self.asked = {
            column.heading: question
            for column, examples in zip(self.columns, self.examples, strict=True)
            if examples and (question := self._question(column, examples))
        }
        self.questions = [*self.asked.values(), *self._what_is_missing()]
        self.unclear_dates = ""
        try:
            self.reading = Reading(self.table, self._filled(), choices.dates, today)
        except UnclearDates as unclear:
            self.unclear_dates = unclear.question
            self.questions.append(unclear.question)

    def _guesses(self) -> list[Column]:
        """Of two phone numbers the first serves. A column `id` is the record number, unless an export wrote it."""
        columns, taken = list(self.table.columns), set()
        numbered = any(column.holds == "record_number" for column in columns)
        for place, column in enumerate(columns):
            if column.holds == ID and not any(map(OUR_ID.fullmatch, self._examples(place))):
                counting = not numbered and all(row[place] == str(n) for n, row in enumerate(self.table.rows[:100], 1))
                holds, options = "" if numbered or counting else "record_number", ["record_number"] * counting
                columns[place] = replace(column, holds=holds, options=options)
            elif self.table.may_be_a_status(column):
                columns[place] = replace(column, holds="", options=[ACTIVE])
            elif column.holds in ("phone", "email") and column.holds in taken:
                columns[place] = replace(column, holds="")
            taken.add(column.holds)
        return columns

    def _filled(self) -> list[Column]:
        """An empty column does not contend with another for what it holds."""
        return [one if some else Column(one.heading) for one, some in zip(self.columns, self.examples, strict=True)]

    def _examples(self, place: int) -> list[str]:
        cells = islice(filter(None, (row[place] for row in self.table.rows)), 100)
        return [cell[:60] for cell in dict.fromkeys(cells)][:EXAMPLES]

    def _question(self, column: Column, examples: list[str]) -> str:
        if list(column.options) == ["record_number"]:
            return f"Is “{column.heading}” the record number, or does it only count the rows?"
        if list(column.options) == [ACTIVE]:
            return f"Does “{column.heading}” say who exercises? If it says who is still registered, ignore it."
        if column.options:
            return f"What does “{column.heading}” hold, and in which unit?"
        if column.seems_a_test:
            return f"“{column.heading}” seems to hold blood results. Which test is it, and in which unit?"
        if column.holds and sum(other.holds == column.holds for other in self._filled()) > 1:
            return f"“{column.heading}” and another column both hold “{WORDS[column.holds]}”. Which one does?"
        if column.dates_a_test or (column.unknown and self.undated and any(map(A_DATE.search, examples))):
            return f"“{column.heading}” seems to hold dates. Is that when something was measured?"
        return ""

    @property
    def undated(self) -> list[str]:
        """The labels of values that lapse, and that no column or choice gives a date."""
        if MEASURED_ON in self._held or self._choices.measured_on:
            return []
        held = {one.holds for one in self._filled()}
        fields = {field.name: field for name, (field, _) in SCREENING.columns.items() if name in held}
        fields |= {name: SCREENING.by_name[name] for name in (SYSTOLIC, DIASTOLIC) if PRESSURE in held}
        dated = {name for name, column in DATE_COLUMN.items() if column in held}
        dated |= {SYSTOLIC, DIASTOLIC} if PRESSURE_DATE in held else set()
        return [field.label for name, field in fields.items() if field.holds and name not in dated]

    def _what_is_missing(self) -> Iterator[str]:
        if self._held.isdisjoint((ID, "record_number", "name", "first_name", "last_name")):
            yield "Which column holds the name or the record number? A row needs one of them."
        headings = {column.heading for column in self.columns}
        yield from (f"There is no column “{name}”." for name in self._choices.columns if name not in headings)

    def described(self) -> list[dict[str, Any]]:
        """How each column was understood. Dates are written out, so that a wrong order shows."""
        shown = []
        for column, examples in zip(self.columns, self.examples, strict=True):
            if not self.unclear_dates and (dates := self.reading.dates.get(column.holds)):
                days = [as_date(dates.get(text, "")) for text in examples]
                examples = [f"{d.day} {d:%b %Y}" if d else text for d, text in zip(days, examples, strict=True)]
            about = {"question": self.asked.get(column.heading, ""), "options": list(column.options)}
            shown.append({"heading": column.heading, "holds": column.holds, "examples": examples} | about)
        return shown

    def by_person(self) -> list[list[int]]:
        """Each person's rows, in the order in which people first come. Rows that name nobody go by their cells."""
        keys = [self.reading.places[name] for name in (ID, "record_number") if name in self.reading.places]
        people: dict[object, list[int]] = {}
        for index, row in enumerate(self.table.rows):
            key = next((number_key(row[place]) for place in keys if not is_absent(row[place])), None)
            people.setdefault(key or hash(tuple(row)), []).append(index)
        return [sorted(rows, key=self._turn) if len(rows) > 1 else rows for rows in people.values()]

    def _turn(self, index: int) -> tuple[bool, timedelta]:
        row, reading = self.table.rows[index], self.reading
        days = (
            as_date(dates[row[reading.places[name]]][:10])
            for name, dates in reading.dates.items()
            if name != DATE_OF_BIRTH
        )
        return turn(self._today - max(filter(None, days), default=self._today))

    def arrivals(self, person: list[int]) -> Iterator[Arrival]:
        usual = {MEASURED_ON: day} if (day := self._choices.measured_on) else {}
        too_many = len({tuple(self.table.rows[index]) for index in person}) if len(person) > MOST_ROWS_EACH else 0
        for index in person:
            typed, problems = self.reading.cells(self.table.rows[index])
            details = {name: text for name in (ID, *DETAILS) if (text := typed.pop(name, ""))}
            if too_many > MOST_ROWS_EACH:
                message = (
                    f"{too_many:,} rows have this number, and the limit is {MOST_ROWS_EACH}. Is it the right column?"
                )
                problems.append(Problem("record_number", "other", {"message": message}))
            yield Arrival(details, self.reading.report(typed, usual), problems)

    def in_words(self, problems: Iterable[Problem]) -> str:
        """Each under the heading that its column has among the rejected rows."""
        return " ".join(str(replace(one, column=self._headings.get(one.column, one.column))) for one in problems)

    @cached_property
    def _headings(self) -> dict[str, str]:
        return {column.holds: self._heading_to_return(column) for column in self._filled() if column.holds}

    def _heading_to_return(self, column: Column) -> str:
        """What was said about a column goes into its heading, so nobody is asked twice."""
        if column.holds == ACTIVE:
            return WORDS[ACTIVE]
        if column.holds:
            obvious = self.table.known.columns.get(key_of(column.heading)) == column.holds
            return column.heading if obvious else column.holds
        return f"{IGNORED}: {column.heading}" if column.heading in self._choices.columns else column.heading

    def headings_to_return(self) -> Row:
        """For rejected rows."""
        headings = list(map(self._heading_to_return, self.columns))
        dateless = self._choices.measured_on and MEASURED_ON not in self.reading.places
        return self._less_earlier_reasons([*headings, MEASURED_ON] if dateless else headings)

    def cells_to_return(self, index: int) -> Row:
        """Dates and numbers are spelled so that they mean the same without the rest of the file."""
        row, reading = list(self.table.rows[index]), self.reading
        if not any(row[reading.width :]):  # or else its cells are under the wrong headings
            del row[reading.width :]
            for name, dates in reading.dates.items():
                row[reading.places[name]] = dates[row[reading.places[name]]]
            for place in reading.numeric if reading.mark else ():
                if DECIMAL_OR_THOUSANDS.fullmatch(row[place]):
                    row[place] = f"{read_number(row[place], reading.mark):.4f}"
            if (day := self._choices.measured_on) and MEASURED_ON not in reading.places:
                row.append(day)
            elif day and is_blank(row[reading.places[MEASURED_ON]]):
                row[reading.places[MEASURED_ON]] = day
        return self._less_earlier_reasons(row)

    def _less_earlier_reasons(self, row: Row) -> Row:
        ours = {n for n, one in enumerate(self.columns) if one.heading in ABOUT_A_REJECT and not one.holds}
        return [cell for place, cell in enumerate(row) if place not in ours]
