"""Catalogue fields as questions on a page, and a set of them checked by the validator."""

from collections.abc import Iterable, Mapping
from datetime import date

from django.utils.translation import gettext

from predictor.clinical.answers import Answers, Value
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.fields import Field, Questionnaire, Unit
from predictor.clinical.problems import Problem
from predictor.clinical.validator import Checked, validate
from predictor.models import Clinic


class Question:
    """One field with what was typed for it. Its inputs are named after the field's stem."""

    def __init__(self, field: Field, data: Mapping[str, str], clinic: Clinic, last: Answers | None = None) -> None:
        self.field, self.name = field, field.stem
        self.last = last.get(field.name) if last else None
        self.text = data.get(self.name, "").strip()
        self.second = data.get(f"{self.name}_part", "").strip()
        self.sure = data.get(f"{self.name}_sure", "")
        self.units = [unit for unit in field.units if unit.on_forms]
        self.unit: Unit | None = None
        if self.units:
            wanted = data.get(f"{self.name}_unit") or (self.last and self.last.unit)
            self.unit = next((unit for unit in self.units if unit.suffix == wanted), clinic.usual_unit(field))
        self.error = ""
        self.query = ""  # what ticking "this is right" agrees to, so that a changed value is asked about again

    @property
    def column(self) -> str:
        return self.field.column(self.unit) if self.unit else self.name

    @property
    def typed(self) -> str:
        return f"{self.text or 0} {self.second}" if self.unit and self.unit.parts and self.second else self.text

    @property
    def inputs(self) -> dict[str, str]:
        """What a hidden copy of this question carries to the next page."""
        unit = self.unit.suffix if self.unit else ""
        named = {"": self.text, "_part": self.second, "_unit": unit, "_sure": self.sure}
        return {self.name + suffix: value for suffix, value in named.items() if value}

    @property
    def last_shown(self) -> str:
        return self.last.display(self.field, gettext) if self.last else ""


def as_inputs(field: Field, value: Value) -> dict[str, str]:
    """What a question's boxes would hold if someone had typed this value."""
    if field.choices:
        return {field.stem: value.typed}
    unit, text, second = field.unit(value.unit), value.typed, ""
    if unit.parts:
        text, _, second, _ = text.split()
    elif not unit.on_forms:
        unit, text = field.units[0], f"{value.standard:.1f}"
    return {field.stem: text, f"{field.stem}_part": second, f"{field.stem}_unit": unit.suffix}


def check(
    questions: Iterable[Question],
    *,
    today: date,
    born: date | None,
    held: Answers | None = None,
    questionnaire: Questionnaire = SCREENING,
) -> Checked:
    """Validate, and put each problem and unanswered query beside its question."""
    by_column = {question.column: question for question in questions}
    typed = {column: question.typed for column, question in by_column.items()}
    typed |= {"date_of_birth": born.isoformat()} if born else {}
    by_column |= {question.field.name: question for question in by_column.values()}

    checked = validate(typed, today=today, held=held, questionnaire=questionnaire)
    queries = {query.column: query for query in checked.queries if query.column in by_column}
    for column, query in queries.items():
        by_column[column].query = _fingerprint(query)
    if confirmed := [column for column in queries if by_column[column].sure == by_column[column].query]:
        checked = validate(typed, today=today, held=held, confirmed=confirmed, questionnaire=questionnaire)
    for problem in (*checked.queries, *checked.problems):
        if problem.column in by_column:
            by_column[problem.column].error = problem.message(gettext)
    return checked


def _fingerprint(query: Problem) -> str:
    return " ".join(map(str, query.params.values()))
