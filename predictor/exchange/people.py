"""A file of people to score or to learn from: every row goes through the one validator."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import DATE_OF_BIRTH, SCREENING, TESTS
from predictor.clinical.crossover import clinical_values, read_for_the_rules, rules_only
from predictor.clinical.fields import Questionnaire
from predictor.clinical.reports import DATE_COLUMN
from predictor.clinical.validator import Checked, validate

from .conventions import DateOrder
from .headers import ID, Headings
from .sheets import Row, UnreadableFile
from .table import Reading, Table


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    checked: Checked
    clinical: Answers  # what the rules read
    labels: tuple[str, ...] = ()  # the cells under `PeopleFile.labels`
    dated: bool = False  # some of its values may no longer hold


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
        self.questionnaire, self.now = questionnaire, datetime.combine(today, datetime.now().time()).astimezone()
        self._table = Table(path, Headings(questionnaire), most_rows)
        self.ignored = [column.heading for column in self._table.columns if column.unknown]
        self._refuse_unclear_columns()
        self._reading = Reading(self._table, self._table.columns, date_order, today)
        self.labels = [label for label in questionnaire.labels if label.column in self._reading.places]

    def _refuse_unclear_columns(self) -> None:
        """Nobody is there to be asked."""
        columns, questionnaire = self._table.columns, self.questionnaire
        held = [column.holds for column in columns if column.holds]
        if twice := next((name for name in held if held.count(name) > 1), None):
            raise UnreadableFile(f"Two columns hold {twice}. Remove one of them.")
        present = {questionnaire.columns[name][0].name for name in held if name in questionnaire.columns}
        present |= {questionnaire.age.name} if questionnaire.age and DATE_OF_BIRTH in held else set()
        missing = [field.name for field in questionnaire.required if field.name not in present]
        inputs = [field.name for field in questionnaire.inputs]
        if len(present.intersection(inputs)) < questionnaire.fewest_answers:
            missing = [name for name in inputs if name not in present]
        elif vague := next((column for column in columns if column.options), None):
            # Not before that, which is how a file for another questionnaire looks.
            options = " or ".join(vague.options)
            raise UnreadableFile(f"What does the column “{vague.heading}” hold? Rename it to {options}.")
        if missing:
            unknown = f" These columns were not recognised: {', '.join(self.ignored)}." if self.ignored else ""
            raise UnreadableFile(
                f"It has no column for {', '.join(missing)}, in the {questionnaire.name} questionnaire.{unknown}"
            )
        if test := next((column for column in columns if column.seems_a_test), None):
            raise UnreadableFile(
                f"The column “{test.heading}” seems to hold blood results. Rename it to one of {', '.join(TESTS)} or "
                "ketones_mmol_l, with the right unit, or remove it."
            )
        if not questionnaire.research and (dates := next((column for column in columns if column.dates_a_test), None)):
            raise UnreadableFile(
                f"The column “{dates.heading}” seems to date a test. Rename it to {DATE_COLUMN[TESTS[0]]} or the like, "
                "or remove it."
            )

    @property
    def notes(self) -> list[str]:
        notes = [f"Ignored columns: {', '.join(self.ignored)}"] if self.ignored else []
        doubtful = (one.heading for one in self._table.columns if one.holds and self._table.may_be_a_status(one))
        return notes + [f"“{heading}” was read as exercise. Remove it if it means registered." for heading in doubtful]

    def __len__(self) -> int:
        return len(self._table.rows)

    def __iter__(self) -> Iterator[Person]:
        return self.people()

    def people(self, age_then: bool = False) -> Iterator[Person]:
        """With `age_then`, a dated row has the age on its date, as a model must learn it."""
        return (self._person(number, row, age_then) for number, row in enumerate(self._table.rows, 1))

    def some(self, start: int, count: int) -> list[Person]:
        rows = enumerate(self._table.rows[start : start + count], start + 1)
        return [self._person(number, row, age_then=False) for number, row in rows]

    def _person(self, number: int, row: Row, age_then: bool) -> Person:
        typed, problems = self._reading.cells(row)
        row_id, questionnaire = typed.pop(ID, str(number)), self.questionnaire
        if not questionnaire.research:
            checked = (report := self._reading.report(typed)).check(self.now, age_then=age_then)
            checked.problems[:0] = problems
            return Person(row_id, checked, checked.answers, dated=bool(report.about))
        today, mark = self.now.date(), self._reading.mark
        beside = read_for_the_rules(questionnaire, typed, today, mark)  # first, since they read some labels too
        labels = tuple(typed.pop(label.column, "") for label in self.labels)
        typed = {name: text for name, text in typed.items() if name not in rules_only(questionnaire)}
        checked = validate(typed, today=today, decimal_mark=mark, questionnaire=questionnaire)
        checked.problems = [*problems, *checked.problems, *beside.problems]
        return Person(
            row_id, checked, Answers(beside.answers | clinical_values(questionnaire, checked.answers)), labels
        )
