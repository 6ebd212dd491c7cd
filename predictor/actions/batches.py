"""Adds to many records at once. All is worked out in memory with no lock, and then written in one short transaction."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID, uuid5

from django.db import IntegrityError, transaction
from django.utils import timezone

from diabetesapp.celery import SCORING, nudge
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import SCREENING, TESTS
from predictor.clinical.findings import Findings
from predictor.clinical.follow_up import Contact
from predictor.clinical.history import History
from predictor.clinical.outcome import Outcome, Prediction
from predictor.clinical.reading import number_key
from predictor.models import Assessment, Clinic, Entry, Import, Patient, Status, TrainedModel
from predictor.models.bulk import Rows
from predictor.models.entries import DETAILS, NOTE, OPT_OUT

from . import assessments, audit, duplicates, patients
from .casenotes import Casenotes
from .corrections import LABELS


class Overtaken(Exception):
    """One of the records changed after it was read. Nothing was written, and the batch can be made again."""


class Batch:
    def __init__(self, clinic: Clinic, request: assessments.Request) -> None:
        self.clinic, self.request = clinic, request
        self.assessments: list[Assessment] = []
        self.sent_before: dict[str, Assessment] = {}  # by request key
        self._entries: list[Entry] = []
        self._by_id: dict[UUID, Casenotes] = {}
        self._by_number: dict[str, Casenotes] = {}
        self._changed: dict[UUID, Casenotes] = {}
        self._renamed: set[UUID] = set()  # what they are found by is new

    def load(self, ids: Collection[UUID], numbers: Collection[str], keys: Collection[str]) -> None:
        """The records that may be wanted. A merged record's ID and number lead to the one that it joined."""
        here = Patient.objects.filter(clinic=self.clinic)
        found = [*here.filter(pk__in=[*ids, *map(self.id_here, ids)]), *here.numbered(*numbers)]
        joined = here.filter(pk__in={one.merged_into_id for one in found if one.merged_into_id})
        records = Casenotes.of_each([one for one in (*found, *joined) if not one.merged_into_id])
        for one in found:
            self._register(one, records[one.merged_into_id or one.pk])
        earlier = Assessment.objects.filter(request_key__in=keys).only("request_key", "request_digest", "created_at")
        self.sent_before = {one.request_key: one for one in earlier}

    def _register(self, patient: Patient, record: Casenotes) -> None:
        patient.clinic = record.patient.clinic = self.clinic
        self._by_id[patient.pk] = record
        if patient.record_number:
            self._by_number[number_key(patient.record_number)] = record

    def id_here(self, elsewhere: UUID) -> UUID:
        """The ID of a patient who came in another clinic's export, so that its next export finds them."""
        return uuid5(self.clinic.pk, str(elsewhere))

    def with_id(self, patient_id: UUID) -> Casenotes | None:
        return self._by_id.get(patient_id) or self._by_id.get(self.id_here(patient_id))

    def with_number(self, number: str) -> Casenotes | None:
        return self._by_number.get(number_key(number))

    def add(self, record: Casenotes, history: History, answers: Answers, key: str) -> Assessment:
        patient, now = record.patient, history.now
        undated = {
            name: replace(answers[name], undated=True) for name in TESTS if name in answers and not answers[name].at
        }
        entered = assessments.dated(SCREENING, Answers(answers | undated), None, now)
        review = history.review(entered, self.clinic.limits)
        if not record.assessments:
            patient.created_at = now
            self._renamed.add(patient.pk)
            self._register(patient, record)
        more = {"request_key": key, "language": patient.language}
        assessment = assessments.draft(record, SCREENING, entered, review, self.request, now, **more)
        self.assessments.append(assessment)
        self.sent_before[key], self._changed[patient.pk] = assessment, record
        return assessment

    def fill_in(self, record: Casenotes, details: Mapping[str, Any]) -> None:
        for name, value in details.items():
            setattr(record.patient, name, value)
        self._renamed.add(record.patient.pk)
        self._register(record.patient, record)
        self._note(record, DETAILS, " ".join(f"{LABELS[name]} was empty." for name in details))

    def opt_out(self, record: Casenotes) -> None:
        record.patient.opted_out = True
        self._note(record, OPT_OUT, "An imported file says that they want no texts or emails.")

    def end(self, record: Casenotes, outcome: Contact) -> None:
        self._note(record, outcome, "From an imported file.")

    def note_once(self, record: Casenotes, text: str) -> None:
        if all(entry.text != text for entry in record.entries if entry.kind == NOTE):
            self._note(record, NOTE, text)

    def _note(self, record: Casenotes, kind: str, text: str) -> None:
        entry = Entry(patient=record.patient, kind=kind, text=text, created_by=self.request.by)
        record.entries.append(entry)
        self._entries.append(entry)
        self._changed[record.patient.pk] = record

    def score(
        self,
        predict: Callable[[Sequence[tuple[Answers, Findings]]], list[Prediction]],
        model: TrainedModel,
        job: Import,
    ) -> None:
        """Without this, the scoring worker does it."""
        cases = [(one.answers, one.result.outcome.findings) for one in self.assessments]
        for one, (_, findings), prediction in zip(
            self.assessments, cases, predict(cases) if cases else [], strict=True
        ):
            result = one.result
            result.record(Outcome(findings, prediction))
            result.model = model
            if prediction.p_diabetes is None:
                result.status, result.finished_at = Status.DONE, timezone.now()
            else:
                result.status, result.awaited_by = Status.HELD, job

    @contextmanager
    def storing(self) -> Iterator[None]:
        """What the caller writes inside it is in the same transaction."""
        as_read = {pk: one.patient.revision for pk, one in self._changed.items() if not one.patient._state.adding}
        tables = self._tables()
        try:
            with transaction.atomic():
                locked = Patient.objects.filter(pk__in=list(as_read)).order_by("pk").select_for_update()
                if dict(locked.values_list("pk", "revision")) != as_read:
                    raise Overtaken
                for rows in tables:
                    rows.write()
                yield
                transaction.on_commit(partial(nudge, SCORING))
        except IntegrityError as error:  # a record number, or the same row, came in by another way
            raise Overtaken from error

    def _tables(self) -> list[Rows]:
        records, by = self._changed.values(), self.request.by
        renamed = [one for one in records if one.patient.pk in self._renamed]
        for record in records:
            patients.work_out(record)
        for record in renamed:
            patients.index(record)
        trail = [audit.about(by, "imported an assessment", one) for one in self.assessments]
        trail += [audit.about(by, "imported a patient's details", one) for one in self._entries]
        return [
            Rows([one.patient for one in records if not one.patient._state.adding], on_conflict="replace"),
            Rows([one.patient for one in records if one.patient._state.adding]),
            Rows(self.assessments),
            Rows([one.result for one in self.assessments]),
            Rows(self._entries),
            Rows(duplicates.among_arrivals(self.clinic, [one.patient for one in renamed]), on_conflict="skip"),
            Rows(trail),
        ]
