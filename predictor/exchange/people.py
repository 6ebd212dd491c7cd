"""Reads a file of people: every row goes through the one validator."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import DATE_OF_BIRTH, SCREENING
from predictor.clinical.crossover import clinical_values, read_for_the_rules, rules_only
from predictor.clinical.fields import Questionnaire
from predictor.clinical.problems import Problem
from predictor.clinical.validator import Checked, validate

from .conventions import DateOrder, decimal_mark, iso_dates
from .headers import ID, Headings
from .sheets import Row, UnreadableFile, read_rows

MOST_ROWS = 500_000


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    checked: Checked
    clinical: Answers  # what the rules read
    labels: tuple[str, ...] = ()  # the cells under `PeopleFile.labels`


class PeopleFile:
    """Opening it raises `UnreadableFile` or succeeds. After that, only single rows can be refused."""

    def __init__(
        self,
        path: Path,
        today: date,
        date_order: DateOrder | None = None,
        questionnaire: Questionnaire = SCREENING,
        most_rows: int | None = None,
    ) -> None:
        known, most_rows = Headings(questionnaire), most_rows or MOST_ROWS
        rows = read_rows(path, known.score, [field.name for field in questionnaire.inputs[:3]])
        headings = next(rows)
        self.header = known.read(headings)
        self.questionnaire, self._today = questionnaire, today
        self.labels = [label for label in questionnaire.labels if label.column in self.header.positions]
        self._others = self.header.positions.keys() & {*rules_only(questionnaire), *(one.column for one in self.labels)}
        filled = (row for row in rows if "".join(row).strip() and row != headings)
        cells: dict[str, str] = {}  # one copy of each distinct cell keeps a large file small
        self._rows = [list(map(cells.setdefault, row, row)) for row in islice(filled, most_rows + 1)]
        if len(self._rows) > most_rows:
            raise UnreadableFile(f"It has more than {most_rows:,} rows. Split it.")
        for row in self._rows:
            row += [""] * (self.header.width - len(row))
        known.refuse_unread_tests(self.header, self._rows)

        numeric = [column for column, (_, unit) in questionnaire.columns.items() if unit]
        self._mark = decimal_mark(text for column in numeric for text in self._distinct(column))
        self._dates = iso_dates(self._distinct(DATE_OF_BIRTH), date_order, today)

    @property
    def ignored(self) -> str:
        return f"Ignored columns: {', '.join(self.header.ignored)}"

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Person]:
        return (self._person(number, row) for number, row in enumerate(self._rows, 1))

    def _distinct(self, column: str) -> set[str]:
        position = self.header.positions.get(column)
        return set() if position is None else {row[position] for row in self._rows}

    def _person(self, number: int, row: Row) -> Person:
        typed = {column: row[position] for column, position in self.header.positions.items()}
        row_id = typed.pop(ID, "").strip() or str(number)
        labels = tuple(typed[label.column] for label in self.labels)
        beside = read_for_the_rules(self.questionnaire, typed, self._today, self._mark) if self._others else None
        for column in self._others:
            del typed[column]
        if DATE_OF_BIRTH in typed:
            typed[DATE_OF_BIRTH] = self._dates[typed[DATE_OF_BIRTH]]
        checked = validate(typed, today=self._today, decimal_mark=self._mark, questionnaire=self.questionnaire)
        if "".join(row[self.header.width :]).strip():
            sizes = {"cells": len(row), "columns": self.header.width}
            checked.problems.insert(0, Problem("row", "extra_cells", sizes))
        clinical = clinical_values(self.questionnaire, checked.answers)
        if beside:
            checked.problems += beside.problems
            clinical = Answers(beside.answers | clinical)
        return Person(row_id, checked, clinical, labels)
