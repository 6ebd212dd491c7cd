"""Reads what the clinics' records can teach a model, and measures a candidate on them."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any
from uuid import UUID

from django.utils import timezone

from predictor.clinical import labels
from predictor.clinical.answers import Answers
from predictor.clinical.terms import Path
from predictor.ml import judging
from predictor.ml.adapting import OwnData
from predictor.ml.bench import Bench, Trial
from predictor.ml.cohort import Cohort, Subject
from predictor.ml.loading import AnyModel
from predictor.ml.model import Model
from predictor.ml.progress import UNWATCHED, Progress
from predictor.models import Assessment, Patient, monitoring
from predictor.models.assessments import as_visit
from predictor.models.patients import PatientQuerySet

SOURCE = "the clinics' own records"
MOST_TESTED, SAMPLE, BATCH = 50_000, 10_000, 500


def read(progress: Progress = UNWATCHED) -> OwnData:
    read_at = timezone.now().timestamp()
    screened, weights = Patient.objects.exclude(stratum=None), monitoring.selection(Patient.objects.all()).weights
    sample, tested = _some(screened, SAMPLE), _some(screened.filter(labelled_rows__gt=0), MOST_TESTED)
    subjects, everyone, strata = [], [], sample | tested
    for patient, visits in _assessments(list(strata), progress, "created_at", "entered", "source"):
        lesson = labels.lesson([as_visit(at, Answers.from_json(brought), source) for at, brought, source in visits])
        if lesson and patient in sample:
            everyone.append(lesson.screened)
        for row in lesson.rows if lesson and patient in tested else ():
            weight = weights.get(strata[patient], 1) if row.is_first else 0
            subjects.append(Subject(row.answers, id=str(patient), weight=weight, entered=row.entered.timestamp()))
    # The severity clusters also want those who came with a diagnosis.
    diagnosed = _latest(Patient.objects.filter(path=Path.KNOWN_DIABETES).exclude(found=True))
    subjects += [Subject(answers) for answers in diagnosed if answers.path is Path.KNOWN_DIABETES]
    return OwnData(SOURCE, subjects, everyone, read_at)


def compare(candidate: AnyModel, active: AnyModel, trial: Trial | None, own: OwnData | None = None) -> dict[str, Any]:
    """`own` saves reading the records again."""
    if not isinstance(candidate, Model):
        return judging.judge(candidate, active, trial, judging.Patients())
    tested = Cohort([one for one in (own or read()).subjects if one.weight])
    current = Patient.objects.filter(path=Path.SCREENING, ended="").exclude(band="")
    answers = [one for one in _latest(current) if one.enough_to_screen]
    patients = judging.Patients(answers, current.count(), Bench.of_cohort(tested) if tested else None)
    return judging.judge(candidate, active, trial, patients)


def _some(patients: PatientQuerySet, most: int) -> dict[UUID, Any]:
    """Each with their stratum. Keys are random, so the first by key are a fair sample."""
    return dict(patients.order_by("pk").values_list("pk", "stratum")[:most])


def _latest(patients: PatientQuerySet) -> list[Answers]:
    histories = _assessments(list(_some(patients, SAMPLE)), UNWATCHED, "held")
    return [Answers.from_json(history[-1][0]) for _, history in histories]


def _assessments(patients: list[UUID], progress: Progress, *columns: str) -> Iterator[tuple[UUID, list[Any]]]:
    """These columns of each patient's `standing`."""
    standing = Assessment.objects.standing().order_by("patient_id", "created_at", "number")
    for start in range(0, len(patients), BATCH):
        progress(start / len(patients))
        rows = standing.filter(patient__in=patients[start : start + BATCH]).values_list("patient_id", *columns)
        for patient, own in groupby(rows, itemgetter(0)):
            yield patient, [row[1:] for row in own]
