"""A file's rows, and what each of its columns seems to hold. Every spreadsheet that comes in is read here."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path

from predictor.clinical.catalogue import DATE_OF_BIRTH, DIASTOLIC, HBA1C, SCREENING, SYSTOLIC
from predictor.clinical.problems import Problem
from predictor.clinical.reading import is_blank
from predictor.clinical.reports import ABOUT_VALUES, DATE_COLUMN, DATES, MEASURED_ON, Report

from .conventions import A_DATE, DateOrder, decimal_mark, iso_dates
from .formulas import restored
from .headers import DETAILS, ID, PRESSURE, PRESSURE_DATE, SOUNDS_LIKE_A_TEST, Headings, key_of
from .layouts import A_NUMBER, NO_NAME, widen
from .sheets import Row, UnreadableFile, heads, read_rows, two_tables

MOST_ROWS, MOST_COLUMNS = 500_000, 1000
TWO_PRESSURES = re.compile(r"([\d.,]+) ?/ ?([\d.,]+)(?: ?mm ?hg)?", re.IGNORECASE)
TWO_NUMBERS, A_RESULT = re.compile(r"\d\d\D{1,6}\d\d"), re.compile(r"(?<![^\W_])\d|^(hi|lo)$", re.IGNORECASE)
AS_A_FRACTION, TO_COME = re.compile(r"0[.,]([0-2]\d)(\d*)"), re.compile("due|next")
A_DIGIT, WITH_A_UNIT = re.compile(r"\d"), re.compile(r"(.+?) ?[(\[][^()]*[)\]]")
NOT_KNOWN = ("unknown", "?")
ACTIVE = "active"
HOLD_DATES = DATES | {DATE_OF_BIRTH, PRESSURE_DATE}


@dataclass(frozen=True)
class Column:
    heading: str  # no two are the same
    holds: str = ""
    unknown: bool = False  # and so worth naming as ignored
    options: Sequence[str] = ()  # where its heading leaves the unit or the test open
    seems_a_test: bool = False
    dates_a_test: bool = False  # or seems to


class _Cells(dict[str, str]):
    """One copy of each distinct cell keeps a large file small."""

    def __missing__(self, cell: str) -> str:
        self[cell] = restored(cell.replace("\0", "").strip())
        return self[cell]


class Table:
    def __init__(self, path: Path, known: Headings, most_rows: int | None = None) -> None:
        self.known, most_rows, tidy = known, most_rows or MOST_ROWS, _Cells().__getitem__
        rows = read_rows(path, known.score, [field.name for field in known.questionnaire.inputs[:3]])
        _, header = next(rows)
        self.rows: list[Row] = []
        self.lines: list[int] = []  # each row's number in a spreadsheet
        for line, row in islice((one for one in rows if "".join(one[1]).strip() and one[1] != header), most_rows + 1):
            self.rows.append(list(map(tidy, row)))
            self.lines.append(line)
        if len(self.rows) > most_rows:
            raise UnreadableFile(f"It has more than {most_rows:,} rows. Split it.")
        if len(header) > MOST_COLUMNS:
            raise UnreadableFile(f"It has more than {MOST_COLUMNS:,} columns. Remove some.")
        for row in self.rows:
            row += [""] * (len(header) - len(row))
        headings = [tidy(cell)[:80] for cell in header]
        self._drop_further_headers(headings)
        left = widen(headings, self.rows, known)
        self.rows, self.lines = [self.rows[n] for n in left], [self.lines[n] for n in left]
        times = Counter(headings)
        self.columns = [
            self._guess(place, text, text if text and times[text] == 1 else f"{text} (column {place + 1})".strip())
            for place, text in enumerate(headings)
        ]

    def _drop_further_headers(self, header: Row) -> None:
        """Rows under a different one would be misread. They are looked for where distinct cells are few."""
        keys, knows = list(map(key_of, header)), self.known.knows
        who = {place for place, key in enumerate(keys) if self.known.columns.get(key) in (ID, *DETAILS)}
        places = set(range(len(keys))) - who
        words = {place: {c for c in self.distinct(place) if c[:1].isalpha() and knows(c)} for place in places}
        found = {n for place, some in words.items() if some for n, row in enumerate(self.rows) if row[place] in some}
        for index in sorted(found, reverse=True):
            if list(map(key_of, row := self.rows[index])) == keys:
                del self.rows[index], self.lines[index]
                continue
            someones = any(A_DIGIT.search(row[place]) and not knows(row[place]) for place in who)
            below = self.rows[index + 1] if index + 1 < len(self.rows) else []
            if sum(map(knows, row)) > 1 and heads(row, below) and not someones:
                raise two_tables(self.lines[index])

    def _guess(self, place: int, text: str, heading: str) -> Column:
        holds, cells = self.known.columns.get(key := key_of(text), ""), (row[place] for row in self.rows)
        if holds == PRESSURE and not any(map(TWO_NUMBERS.search, cells)):  # it may be a yes or a no
            return Column(heading, unknown=True)
        if holds or not text or self.known.drops(key):
            return Column(heading, holds)
        if key in self.known.vague:
            return Column(heading, options=self.known.vague[key])
        # Ignoring a column of blood results could call someone well who is not.
        options = self.known.measures(parts[1]) if (parts := WITH_A_UNIT.fullmatch(text)) else []
        if options and any(A_NUMBER.match(cell) and not A_DATE.search(cell) for cell in self.distinct(place)):
            return Column(heading, options=options)
        if not (SOUNDS_LIKE_A_TEST.search(key) or text.startswith(NO_NAME)):
            return Column(heading, unknown=True)
        dates = {bool(A_DATE.search(cell)) for cell in set(cells) if A_RESULT.search(cell)}
        return Column(
            heading, unknown=True, seems_a_test=False in dates, dates_a_test=True in dates and not TO_COME.search(key)
        )

    def may_be_a_status(self, column: Column) -> bool:
        """In a clinic's own list, `Active` is more often a registration than exercise. Not so among our own names."""
        if key_of(column.heading) != ACTIVE:
            return False
        ours = [one.heading for one in self.columns if one.heading in SCREENING.columns]
        return column.heading != ACTIVE or not any("_" in heading for heading in ours)

    def distinct(self, place: int) -> set[str]:
        return {row[place] for row in self.rows}


class Reading:
    """A table's rows as typed answers, once it is settled what each column holds."""

    def __init__(self, table: Table, columns: Sequence[Column], order: DateOrder | None, today: date) -> None:
        self.places = {column.holds: place for place, column in enumerate(columns) if column.holds}
        self.width, fields = len(columns), SCREENING.columns | table.known.questionnaire.columns
        self.numeric = [place for name, place in self.places.items() if name in fields and fields[name][1]]
        self.mark = decimal_mark(text for place in self.numeric for text in table.distinct(place))
        dated = {name: table.distinct(place) for name, place in self.places.items() if name in HOLD_DATES}
        self.dates = iso_dates(dated, order, today)
        self._about = self.places.keys() & ABOUT_VALUES

    def cells(self, row: Row) -> tuple[dict[str, str], list[Problem]]:
        """The filled ones, by what they hold."""
        typed = {name: text for name, place in self.places.items() if (text := row[place])}
        for name, dates in self.dates.items():
            if name in typed:
                typed[name] = dates[typed[name]]
        if fraction := AS_A_FRACTION.fullmatch(typed.get(HBA1C, "")):  # a cell formatted as a percentage
            typed[HBA1C] = f"{int(fraction[1])}{self.mark or '.'}{fraction[2].rstrip('0') or 0}"
        problems = []
        if len(row) > self.width and any(row[self.width :]):
            problems.append(Problem("row", "extra_cells", {"cells": len(row), "columns": self.width}))
        if PRESSURE in typed and not is_blank(text := typed.pop(PRESSURE)):
            if both := TWO_PRESSURES.fullmatch(text):
                typed = {SYSTOLIC: both[1], DIASTOLIC: both[2]} | typed
            else:
                problems.append(Problem(PRESSURE, "not_a_pressure", {"value": text[:40]}))
        return typed, problems

    def report(self, typed: dict[str, str], usual: dict[str, str] | None = None) -> Report:
        """`typed` holds no more than answers, dates and marks. `usual` stands in for what it lacks of the last two."""
        said = {name: typed.pop(name) for name in self._about if name in typed}
        about = {name: text for name, text in said.items() if not is_blank(text) or _date_not_known(name, text, typed)}
        if PRESSURE_DATE in typed and not is_blank(day := typed.pop(PRESSURE_DATE)):
            about = {DATE_COLUMN[SYSTOLIC]: day, DATE_COLUMN[DIASTOLIC]: day} | about
        return Report(typed, (usual or {}) | about, self.mark)


def _date_not_known(column: str, text: str, typed: dict[str, str]) -> bool:
    """Of a value that lapses. That is not the same as today, so it is left for the validator to refuse."""
    if text.casefold() not in NOT_KNOWN:
        return False
    fields = (
        SCREENING.columns[name][0] for name, cell in typed.items() if name in SCREENING.columns and not is_blank(cell)
    )
    return any(field.holds and column in (MEASURED_ON, DATE_COLUMN.get(field.name)) for field in fields)
