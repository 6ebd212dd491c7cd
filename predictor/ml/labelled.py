"""A user's file of people with known results, for any questionnaire."""

from dataclasses import dataclass, field, replace

from predictor.clinical.terms import Diagnosis
from predictor.exchange.people import PeopleFile, Person

from . import dataset
from .cohort import Cohort, Subject
from .dataset import Dataset
from .downloads import DataError


@dataclass(frozen=True)
class Labelled:
    source: str
    rows: int  # that a model can learn from, one for each person
    cases: int
    notes: list[str]
    subjects: list[Subject] = field(default_factory=list)  # for `screening`
    data: Dataset | None = None  # for a research questionnaire


def read(file: PeopleFile, name: str) -> Labelled:
    source, notes = f"the file {name}", file.notes
    if file.questionnaire.research:
        data, refused = dataset.read(file, name)
        notes += _left_out(refused)
        if data.prevalence:
            notes.append(
                f"Half of these people have diabetes, so this is taken for BRFSS's 50/50 file, whose real share is "
                f"{data.prevalence:.1%}. If it is not, rename the column {dataset.BALANCED_LABEL} to diabetes."
            )
        cases = int(data.counts[Diagnosis.DIABETES])
        return Labelled(source, len(data), cases, notes, data=replace(data, source=source))
    subjects, refused, counted = [], [], set()
    for person in file.people(age_then=True):
        if person.checked.problems:
            refused.append(person)
            continue
        subjects.append(subject := Subject(person.checked.answers, id=person.id, weight=person.id not in counted))
        if subject.label:
            counted.add(person.id)
    notes += _left_out(refused)
    if not (cohort := Cohort(subjects)):
        raise DataError(
            f"{name} has no undiagnosed adult with an HbA1c or a fasting glucose to learn from. Name the column "
            f"hba1c_percent, hba1c_mmol_mol, fasting_glucose_mg_dl or fasting_glucose_mmol_l. {' '.join(notes)}".strip()
        )
    if unlabelled := len(subjects) - len(cohort):
        notes.append(f"{unlabelled:,} more have no usable test, or are children, pregnant or already diagnosed.")
    cases, others = cohort.distinct
    if repeats := len(cohort) - cases - others:
        notes.append(f"{repeats:,} more repeat the id or the values of an earlier row, and are not counted again.")
    return Labelled(source, cases + others, cases, notes, subjects)


def _left_out(refused: list[Person]) -> list[str]:
    many = f"{len(refused):,} rows with problems" if len(refused) > 1 else "1 row with a problem"
    return [f"Left out {many}. Row {one.id}, {one.checked.problems[0]}" for one in refused[:1]]
