import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from typing import Any
from uuid import uuid4

from django.db import IntegrityError, transaction
from django.utils import timezone, translation

from diabetesapp.celery import SCORING, nudge
from predictor.clinical import crossover
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, SCREENING
from predictor.clinical.fields import Questionnaire
from predictor.clinical.history import History, Review
from predictor.clinical.outcome import Outcome
from predictor.clinical.reports import moment
from predictor.clinical.terms import Urgency
from predictor.clinical.urgency import urgency_of
from predictor.clinical.validator import age_on, age_value
from predictor.models import Assessment, Patient, PersonalLink, Result, User

from . import links, patients
from .audit import audit
from .casenotes import Casenotes


@dataclass(frozen=True)
class Request:
    """Who sent an assessment, and how to recognise the same sending again."""

    source: Assessment.Source
    key: str
    by: User | None = None
    digest: str = ""
    consent: str = ""
    link: PersonalLink | None = None

    @property
    def stored_key(self) -> str:
        return hashlib.sha256(f"{self.source} {self.by and self.by.pk} {self.key}".encode()).hexdigest()

    def already_stored(self) -> Assessment | None:
        """Every page of the phone form asks, and nearly always finds none. So it first asks for no column."""
        found = Assessment.objects.filter(request_key=self.stored_key)
        return found.first() if found.exists() else None


def submit(
    *,
    patient: Patient,
    answers: Answers,
    request: Request,
    questionnaire: Questionnaire = SCREENING,
    measured_on: date | None = None,
    at: datetime | None = None,
) -> Assessment:
    """Store validated answers, judge them by the rules, and queue the rest. `patient` may be new.

    `at` backdates the whole assessment, which the demo's history needs.
    """
    try:
        with transaction.atomic():
            is_new = patient._state.adding
            record = Casenotes(patient) if is_new else Casenotes.of(patients.lock(patient.pk))
            history = record.history(at or timezone.now())
            if is_new:
                patient.created_at = history.now
            entered = dated(questionnaire, answers, measured_on, history.now)
            if questionnaire.research:
                assessment = _add_research(record, history, questionnaire, entered, request)
            else:
                assessment = _add_screening(record, history, entered, request)
            patients.store(record)
            transaction.on_commit(partial(nudge, SCORING))
            return assessment
    except IntegrityError:
        if repeat := request.already_stored():
            return repeat
        raise


def dated(questionnaire: Questionnaire, answers: Answers, day: date | None, now: datetime) -> Answers:
    """The date is that of the measurements. Answers, such as being very unwell, are given now.

    A value that has a date keeps it.
    """
    measured, fields = moment(day, now) if day else now, questionnaire.by_name
    return Answers({
        name: value.dated(value.at or (measured if value.unit and fields[name].clinical_name != AGE else now))
        for name, value in answers.items()
    })  # fmt: skip


def _add_screening(record: Casenotes, history: History, entered: Answers, request: Request) -> Assessment:
    review = history.review(entered, record.patient.clinic.limits)
    assessment = add(record, SCREENING, entered, review, request, history.now)
    if request.link:
        PersonalLink.objects.filter(pk=request.link.pk).update(used=True)
    if request.source in (Assessment.Source.PHONE, Assessment.Source.LINK):
        record.patient.language = assessment.language
        assessment.first_link = links.create(assessment=assessment, by=None, browser_key=request.key)
    return assessment


def _add_research(
    record: Casenotes, history: History, questionnaire: Questionnaire, entered: Answers, request: Request
) -> Assessment:
    """It stays out of the clinical record. Measurements that call for care also make an ordinary assessment."""
    values, limits, copy = crossover.clinical_values(questionnaire, entered), record.patient.clinic.limits, None
    held = history.held()
    if worrying := crossover.for_the_record(values, held, limits):
        review = history.review(worrying, limits)
        if earlier := record.standing:
            review = replace(review, findings=crossover.no_milder(review.findings, earlier[-1].result.outcome.findings))
        copying = Request(Assessment.Source.RESEARCH, request.stored_key, request.by)
        copy = add(record, SCREENING, worrying, review, copying, history.now)
    findings = crossover.judge_measurements(History([values], history.now).held(), limits, held)
    review = Review(entered, findings, Urgency.NONE)
    return add(record, questionnaire, entered, review, request, history.now, copied_to=copy)


def add(
    record: Casenotes,
    questionnaire: Questionnaire,
    entered: Answers,
    review: Review,
    request: Request,
    now: datetime,
    **more: Any,
) -> Assessment:
    """The caller holds the patient's lock, and refreshes their row."""
    assessment = draft(record, questionnaire, entered, review, request, now, **more)
    assessment.save(force_insert=True)
    assessment.result.save(force_insert=True)
    audit(request.by, "submitted an assessment", assessment)
    return assessment


def draft(
    record: Casenotes,
    questionnaire: Questionnaire,
    entered: Answers,
    review: Review,
    request: Request,
    now: datetime,
    **more: Any,
) -> Assessment:
    """It joins the record with its result, and neither of them is stored."""
    assessment = Assessment(
        patient=record.patient,
        created_at=now,
        questionnaire=questionnaire.name,
        source=request.source,
        consent=request.consent,
        entered=entered.to_json(),
        held=review.answers.to_json(),
        alert_rank=review.alert.rank,
        request_digest=request.digest,
        **{"created_by": request.by, "language": translation.get_language(), "request_key": request.stored_key} | more,
    )
    assessment.brought, assessment.answers = entered, review.answers  # so that they are not read back from their JSON
    assessment.remind_at = timezone.now() if assessment.rings else None
    Result(assessment=assessment).record(Outcome(review.findings))
    record.add(assessment)
    return assessment


def with_age(patient: Patient, answers: Answers, at: datetime | None = None) -> Answers:
    if not patient.date_of_birth:
        return answers
    today = patient.clinic.local(at or timezone.now()).date()
    return Answers(answers | {AGE: age_value(max(age_on(today, patient.date_of_birth), 0))})


def judge_again(patient: Patient, by: User, known: Collection[str]) -> None:
    """A new assessment from what the record holds now. Any rule that is not `known` is an alert."""
    if (record := Casenotes.of(patient)).standing:
        history = record.history(timezone.now())
        entered = dated(SCREENING, with_age(patient, Answers()), None, history.now)
        review = history.review(entered, patient.clinic.limits)
        review = replace(review, alert=urgency_of(set(review.findings.rules).difference(known)))
        add(record, SCREENING, entered, review, Request(Assessment.Source.REVIEW, uuid4().hex, by), history.now)
        transaction.on_commit(partial(nudge, SCORING))
