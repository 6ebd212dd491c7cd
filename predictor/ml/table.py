"""Answers as columns of numbers: standard units, a choice as its position, and NaN for a blank."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.fields import Field, Questionnaire, Topic

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Table = dict[str, Floats]
Arrays = dict[str, np.ndarray]  # what a model has learned

YES, NO = 0, 1
MODEL_FIELDS = SCREENING.inputs
OPTIONAL = [field.name for field in MODEL_FIELDS if not field.required]
VITALS, LABS = ([field.name for field in SCREENING.about(topic)] for topic in (Topic.VITALS, Topic.LABS))
VITALS_AND_LABS = VITALS + LABS


@cache
def _columns(questionnaire: Questionnaire) -> dict[str, tuple[int, dict[str, int]]]:
    return {
        field.name: (column, {choice: position for position, choice in enumerate(field.choices)})
        for column, field in enumerate(questionnaire.fields)
    }


def tabulate(people: Sequence[Answers], questionnaire: Questionnaire = SCREENING) -> Table:
    """A value that is not usable is a blank."""
    columns = _columns(questionnaire)
    rows = np.empty((len(people), len(columns)))
    for position, answers in enumerate(people):
        row = [np.nan] * len(columns)
        for name, value in answers.items():
            if answers.trusts(name, value):
                column, choices = columns[name]
                row[column] = choices[value.typed] if choices else value.standard
        rows[position] = row
    return dict(zip(columns, rows.T, strict=True))


def take(table: Table, rows: Flags | NDArray[np.int64] | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def without(table: Table, names: Iterable[str]) -> Table:
    return table | {name: np.full_like(table[name], np.nan) for name in names}


def size(table: Table) -> int:
    return len(next(iter(table.values())))


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def in_batches(x: Floats, rows: int = 2048) -> list[Floats]:
    """Few enough rows at a time to keep memory flat. With no rows there is one empty batch."""
    return np.split(x, range(rows, len(x), rows))


def bmi(t: Table) -> Floats:
    return t["weight_kg"] / (t["height_cm"] / 100) ** 2


def usual_value(values: Floats, field: Field) -> float:
    """The commonest choice, or the median of a measurement."""
    values = values[~np.isnan(values)]
    if not len(values):
        return np.nan
    return float(np.bincount(values.astype(int)).argmax() if field.choices else np.median(values))
