"""Answers as columns of numbers: standard units, a choice as its position, and NaN for a blank."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.fields import Topic

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Table = dict[str, Floats]

YES, NO = 0, 1
MODEL_FIELDS = [field for field in SCREENING.fields if field.factor or field.name == "sex"]
OPTIONAL = [field.name for field in MODEL_FIELDS if not field.required]
VITALS, LABS = ([field.name for field in SCREENING.about(topic)] for topic in (Topic.VITALS, Topic.LABS))
VITALS_AND_LABS = VITALS + LABS
# What a model file was fitted to. A file whose choices differ from the catalogue's is refused.
SIGNATURE = {field.name: list(field.choices) for field in MODEL_FIELDS}

_COLUMNS = {
    field.name: (column, {choice: position for position, choice in enumerate(field.choices)})
    for column, field in enumerate(SCREENING.fields)
}


def tabulate(people: Sequence[Answers]) -> Table:
    """A value that is not usable is a blank."""
    rows = np.empty((len(people), len(_COLUMNS)))
    for position, answers in enumerate(people):
        row = [np.nan] * len(_COLUMNS)
        for name, value in answers.items():
            if answers.trusts(name, value):
                column, choices = _COLUMNS[name]
                row[column] = choices[value.typed] if choices else value.standard
        rows[position] = row
    return dict(zip(_COLUMNS, rows.T, strict=True))


def take(table: Table, rows: Flags | NDArray[np.int64] | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def without(table: Table, names: Iterable[str]) -> Table:
    return table | {name: np.full_like(table[name], np.nan) for name in names}


def size(table: Table) -> int:
    return len(table["sex"])
