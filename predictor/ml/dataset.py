"""Labelled rows of a research questionnaire."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from predictor.clinical.catalogue import HBA1C
from predictor.clinical.fields import Questionnaire
from predictor.clinical.glycaemia import DIABETES
from predictor.clinical.problems import Problem
from predictor.clinical.questionnaires import CHECKUP
from predictor.clinical.reading import as_code, is_blank
from predictor.clinical.terms import Diagnosis
from predictor.exchange.people import PeopleFile, Person

from .downloads import DataError
from .features import matrix
from .folds import same_person
from .parts.step import Rows
from .table import Table, tabulate, take

BRFSS_PREVALENCE = 35_346 / 253_680
BALANCED_LABEL = "Diabetes_binary"


@dataclass(frozen=True)
class Dataset:
    questionnaire: Questionnaire
    source: str
    table: Table
    labels: np.ndarray  # each a `Diagnosis`
    groups: np.ndarray
    public: bool = False
    prevalence: float | None = None  # the real one, where the rows were drawn half from each class

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, table=take(self.table, rows), labels=self.labels[rows], groups=self.groups[rows])

    @property
    def classes(self) -> int:
        return 1 + max((max(label.values.values()) for label in self.questionnaire.labels), default=Diagnosis.DIABETES)

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.classes)

    @cached_property
    def rows(self) -> Rows:
        return Rows(matrix(self.questionnaire, self.table), self.labels, self.groups, self.classes)

    @cached_property
    def keys(self) -> list[bytes]:
        """What each row is known by, in a model's memory of its training."""
        return [row.tobytes() for row in np.nan_to_num(self.rows.x, nan=-1).round(3)]

    def joined(self, other: Dataset) -> Self:
        """With those of the other's rows that are not copies of these."""
        mine = set(self.keys)
        other = other[np.array([key not in mine for key in other.keys])]
        table = {name: np.append(self.table[name], column) for name, column in other.table.items()}
        groups = np.append(self.groups, other.groups + self.groups.max() + 1)
        both: dict[str, Any] = {"table": table, "labels": np.append(self.labels, other.labels), "groups": groups}
        return replace(self, source=f"{other.source} and {self.source}", public=False, **both)

    @classmethod
    def of(
        cls, questionnaire: Questionnaire, source: str, table: Table, labels: np.ndarray, ids: Sequence[str] = ()
    ) -> Self:
        keys = [ids] if ids else []
        if questionnaire.telling:
            samples = np.column_stack([table[name] for name in questionnaire.telling])
            keys.append([str(row if np.isnan(one).any() else one.tolist()) for row, one in enumerate(samples)])
        return cls(questionnaire, source, table, labels, same_person(matrix(questionnaire, table), *keys))


def read(file: PeopleFile, source: str, public: bool = False) -> tuple[Dataset, list[Person]]:
    """The usable rows, and the people left out, each with their problems."""
    questionnaire = file.questionnaire
    by_test = questionnaire is CHECKUP  # whose label is a diagnosis or an HbA1c
    if not file.labels and not by_test:
        raise DataError(
            f"{source} has no column for the label: {' or '.join(one.column for one in questionnaire.labels)}."
        )
    labelled = [(person, _label(file, person, by_test)) for person in file]
    usable = [(person, label) for person, label in labelled if not person.checked.problems]
    refused = [person for person, _ in labelled if person.checked.problems]
    if not usable:
        why = f" Row {refused[0].id}, {refused[0].checked.problems[0]}" if refused else ""
        raise DataError(f"{source} has no usable row.{why}")
    table = tabulate([person.checked.answers for person, _ in usable], questionnaire)
    labels = np.array([label for _, label in usable], dtype=np.int64)
    # A public file's IDs are no guide to who is who: LMCH gives one number to many different patients.
    ids = [] if public else [person.id for person, _ in usable]
    data = replace(Dataset.of(questionnaire, source, table, labels, ids), public=public)
    if any(label.column == BALANCED_LABEL for label in file.labels) and abs(labels.mean() - 0.5) < 0.05:
        data = replace(data, prevalence=BRFSS_PREVALENCE)
    return data, refused


def _label(file: PeopleFile, person: Person, by_test: bool) -> Diagnosis | None:
    """Where there is none, the person gains a problem."""
    found, problems = [], person.checked.problems
    for label, text in zip(file.labels, person.labels, strict=True):
        if (code := as_code(text)) in label.values:
            found.append(label.values[code])
        elif not is_blank(text):
            problems.append(
                Problem(label.column, "not_a_choice", {"value": text[:40], "choices": ", ".join(label.values)})
            )
    if by_test and (test := person.clinical.usable(HBA1C)):
        found.append(Diagnosis(test.reaches(DIABETES[HBA1C])))
    if not found and not problems:
        problems.append(Problem((file.labels or file.questionnaire.labels)[0].column, "required"))
    return max(found, default=None)
