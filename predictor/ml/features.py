"""A questionnaire's answers as the columns that a recipe learns from."""

from collections.abc import Callable, Container, Sequence
from functools import cache
from operator import itemgetter

import numpy as np

from predictor.clinical.catalogue import RANDOM
from predictor.clinical.fields import Questionnaire

from .table import Floats, Table, bmi

Feature = Callable[[Table], Floats]


@cache
def features(questionnaire: Questionnaire) -> dict[str, Feature]:
    """In the questionnaire's order. Yes is 1, and each choice that is not on a scale has a column of its own."""
    found: dict[str, Feature] = {}
    for field in questionnaire.inputs:
        if field.name == RANDOM:  # it is a separate update, learned only from those who had one
            continue
        if not field.choices or field.ordered:
            found[field.name] = itemgetter(field.name)
        elif len(field.choices) == 2:
            found[field.name] = _is(field.name, 0)
        else:
            found |= {f"{field.name}={choice}": _is(field.name, n) for n, choice in enumerate(field.choices)}
        if field.name == "weight_kg":
            found["BMI"] = bmi
    return found


def of_fields(questionnaire: Questionnaire, fields: Container[str]) -> list[str]:
    """The names of these fields' features."""
    return [name for name in features(questionnaire) if name == "BMI" or name.partition("=")[0] in fields]


def _is(name: str, position: int) -> Feature:
    return lambda table: np.where(np.isnan(table[name]), np.nan, table[name] == position)


def matrix(questionnaire: Questionnaire, table: Table, names: Sequence[str] = ()) -> Floats:
    """The features named, or else all."""
    found = features(questionnaire)
    return np.column_stack([found[name](table) for name in names or found])
