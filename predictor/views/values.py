"""Answers as the rows of a staff page."""

from collections.abc import Iterable
from typing import Any

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import SCREENING, TESTS
from predictor.clinical.fields import Field
from predictor.models import Assessment


def rows(answers: Answers, fields: Iterable[Field], blanks: bool = False) -> list[dict[str, Any]]:
    return [
        {"label": field.label, "value": value, "shown": value.display(field) if value else ""}
        for field in fields
        if (value := answers.get(field.name)) or blanks
    ]


def blood_tests(assessments: Iterable[Assessment]) -> list[dict[str, Any]]:
    """Each one once, with the assessment that brought it."""
    fields = [SCREENING.by_name[name] for name in TESTS]
    return [row for one in assessments for row in rows(one.brought, fields)]


def graded_on(assessment: Assessment) -> list[dict[str, object]]:
    if not (grade := assessment.result.outcome.prediction.grade):
        return []
    parts = ["past a fixed limit"] if grade.by_limit else ["pushes it up"] * grade.raising
    parts += ["does not push it up"] * (len(grade.fields) - len(parts)) + ["could change it"] * len(grade.unknown)
    fields = [assessment.form.by_name[name] for name in (*grade.fields, *grade.unknown)]
    return [
        row | {"part": part} for row, part in zip(rows(assessment.answers, fields, blanks=True), parts, strict=True)
    ]
