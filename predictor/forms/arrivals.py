"""Finds the record of someone in a file's row or from a record system, and adds what is new to a batch."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import product
from uuid import UUID, uuid4

from predictor.actions.batches import Batch
from predictor.actions.casenotes import Casenotes
from predictor.clinical import news
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import DATE_OF_BIRTH, SCREENING
from predictor.clinical.problems import Problem, Unreadable
from predictor.clinical.reading import is_blank, number_key, read_value
from predictor.clinical.reports import urgency_of_refused
from predictor.clinical.terms import Urgency
from predictor.exchange.headers import ID
from predictor.exchange.patient_list import Arrival
from predictor.models import Assessment, Patient, search
from predictor.models.entries import OPT_OUT

from .arrival_details import Who

NEW, UPDATED, UNCHANGED, REJECTED = "new_patients", "updated", "unchanged", "rejected"


@dataclass(slots=True)
class Verdict:
    kind: str
    problems: list[Problem] = field(default_factory=list)
    urgency: Urgency | None = None  # of one that is rejected
    assessment: Assessment | None = None  # the one that it made, or that already holds it
    other_details: bool = False
    unusable: Collection[str] = ()  # the ways to reach them that were left out


def take(arrivals: Sequence[Arrival], batch: Batch) -> list[Verdict]:
    rows = [_Row(arrival, batch) for arrival in arrivals]
    numbers = {number for row in rows for number in (row.who.number, *row.arrival.other_numbers)}
    batch.load({row.who.id for row in rows if row.who.id}, numbers, [row.key for row in rows])
    verdicts = [row.take() for row in rows]
    for place, row in enumerate(rows):
        if verdicts[place].problems and not row.record:  # a later row may have made its patient
            verdicts[place] = row.take()
    for row, verdict in zip(rows, verdicts, strict=True):
        row.end(verdict)  # last, since a form that follows an ending is a return to the list
    return verdicts


def unnamed(number: str, patient_id: UUID) -> str:
    """What lists call someone who came with no name."""
    return f"Record {number}" if number else f"Patient {patient_id.hex[:8]}"


class _Row:
    def __init__(self, arrival: Arrival, batch: Batch) -> None:
        self.arrival, self.report, self.batch, self.who = arrival, arrival.report, batch, Who(arrival)
        self.record: Casenotes | None = None
        self.key = self._key()

    def _key(self) -> str:
        """The same however the file was saved, and whoever sends it."""
        values = {}
        for column, text in self.report.typed.items():
            try:
                value = read_value(*SCREENING.columns[column], text, self.report.decimal_mark)
                values[column] = value and (value.amount if value.unit else value.typed)
            except Unreadable, KeyError:
                values[column] = text
        who = (
            number_key(self.who.number)
            or self.who.id
            or (search.name_key(self.who.details.get("name", "")), self.who.details.get("phone"))
        )
        said = sorted(item for item in (values | dict(self.report.about)).items() if item[1] is not None)
        return hashlib.sha256(repr((self.batch.clinic.pk, who, said)).encode()).hexdigest()

    def take(self) -> Verdict:
        batch, now = self.batch, self.batch.clinic.now()
        self.record = known = self._find()
        record = known or Casenotes(self._new_patient())
        history, report = record.history(now), self.report
        held = history.held()
        if (born := record.patient.date_of_birth) and is_blank(report.typed.get(DATE_OF_BIRTH, "")):
            report = replace(report, typed={**report.typed, DATE_OF_BIRTH: born.isoformat()})
        checked = report.check(now, held)
        before, new = batch.sent_before.get(self.key), checked.answers
        same_file = before and before.request_digest == batch.request.digest
        problems = [*self.who.problems, *self._explained(checked.problems, bool(known))]
        if known:
            withdrawn = (one.brought for one in known.assessments if one.in_error_at and not one.form.research)
            entries = [*history.entries, *news.mistakes_repeated(checked.answers, withdrawn, held, now)]
            new = news.news(checked.answers, entries, held, now)
            problems += [*self._someone_else(record.patient), *news.contradictions(checked.answers, held, now)]
            problems += () if same_file else news.unclear_repeats(checked.answers, entries, held, now)
            problems += self._disowned(known, new, now)
        if problems and (self.who.problems or not same_file):
            return Verdict(REJECTED, problems, urgency_of_refused(checked.answers, held, now, batch.clinic.limits))
        if before and not known:
            return Verdict(UNCHANGED, assessment=before)
        verdict = Verdict(UNCHANGED, assessment=before or next((a for a in record.assessments[::-1] if a.stands), None))
        if new and not before:
            verdict = Verdict(UPDATED if known else NEW, assessment=batch.add(record, history, new, self.key))
        if self._amend(record, verdict) and verdict.kind == UNCHANGED:
            verdict.kind = UPDATED
        self.record = record
        return verdict

    def end(self, verdict: Verdict) -> None:
        """Only once, so that a stale list cannot take off again someone who has come back."""
        if verdict.problems or not (self.who.ended and self.record):
            return
        if all(entry.kind != self.who.ended for entry in self.record.entries):
            self.batch.end(self.record, self.who.ended)
            verdict.kind = UPDATED if verdict.kind == UNCHANGED else verdict.kind

    def _find(self) -> Casenotes | None:
        by_id = self.batch.with_id(self.who.id) if self.who.id else None
        by_number = self.batch.with_number(self.who.number) if self.who.number else None
        if by_id and self.who.number and by_number is not by_id and (by_number or by_id.patient.record_number):
            self.who.refuse("record_number", f"“{self.who.number}” is not the number of the patient with this id.")
        # Other numbers may be from another series, so they count only where the rest agrees.
        others = filter(None, map(self.batch.with_number, self.arrival.other_numbers))
        born = self.who.details.get(DATE_OF_BIRTH)
        alike = (
            o for o in others if born and born == o.patient.date_of_birth and not any(self._someone_else(o.patient))
        )
        return by_id or by_number or next(alike, None)

    def _disowned(self, record: Casenotes, new: Answers, now: datetime) -> Iterator[Problem]:
        """Only staff withdraw an assessment, since it may hold other values too."""
        wrong = [(name, value, True) for name in self.arrival.corrected if (value := new.get(name))]
        wrong += [(n, v, False) for report in self.arrival.withdrawn for n, v in report.check(now).answers.items()]
        for (name, value, corrected), one in product(wrong, record.assessments):
            sent = one.stands and one.source == self.batch.request.source
            if sent and news.disowns(name, value, one.brought, now, corrected):
                done = "corrects" if corrected else "withdraws"
                message = (
                    f"It {done} a value in assessment {one.pk}. Mark that as entered in error, and send this again."
                )
                yield Problem(name, "other", {"message": message})

    def _new_patient(self) -> Patient:
        pk = self.batch.id_here(self.who.id) if self.who.id else uuid4()
        usual = {"name": unnamed(self.who.number, pk), "language": self.who.language}
        return Patient(pk=pk, clinic=self.batch.clinic, **usual | self.who.details)

    def _explained(self, problems: list[Problem], known: bool) -> list[Problem]:
        """A file of results for a number that nobody has would otherwise be told that it lacks a height."""
        lacking = {problem.column for problem in problems if problem.code == "required"}
        if known or not (self.who.number or self.who.id) or not lacking >= {"height_cm", "weight_kg"}:
            return problems
        column, needs = "record_number" if self.who.number else ID, ", ".join(sorted(lacking))
        message = f"No patient here has “{self.who.number or self.who.id}”. A new patient also needs {needs}."
        return [Problem(column, "other", {"message": message}), *(one for one in problems if one.code != "required")]

    def _someone_else(self, patient: Patient) -> Iterator[Problem]:
        name, born = self.who.details.get("name"), self.who.details.get(DATE_OF_BIRTH)
        if born and patient.date_of_birth and born != patient.date_of_birth:
            yield Problem(DATE_OF_BIRTH, "not_the_record", {"value": born, "recorded": patient.date_of_birth})
        named = name and _has_a_name(patient) and name != unnamed(self.who.number, self.who.id or patient.pk)
        if named and not search.same_person(str(name), patient.name, bool(born and born == patient.date_of_birth)):
            yield Problem("name", "not_the_record", {"value": name, "recorded": patient.name})

    def _amend(self, record: Casenotes, verdict: Verdict) -> bool:
        """A file fills gaps in what staff and the patient have said, and never overrules it."""
        patient, entries = record.patient, len(record.entries)
        gaps = {name: value for name, value in self.who.details.items() if not getattr(patient, name)}
        if not _has_a_name(patient) and (name := self.who.details.get("name", patient.name)) != patient.name:
            gaps["name"] = name
        if gaps:
            self.batch.fill_in(record, gaps)
        phone, email = self.who.details.get("phone"), self.who.details.get("email", patient.email)
        other_phone = phone and not search.same_phone(phone, patient.phone)
        verdict.other_details = bool(other_phone or self.who.unusable) or email.lower() != patient.email.lower()
        verdict.unusable = list(self.who.unusable)
        for name, text in self.who.unusable.items():  # whoever calls them may make sense of it
            if not getattr(patient, name):
                self.batch.note_once(record, f"The {name} “{text[:80]}” came with their values, and cannot be used.")
        if self.who.opted_out and not patient.opted_out and all(entry.kind != OPT_OUT for entry in record.entries):
            self.batch.opt_out(record)
        return len(record.entries) > entries


def _has_a_name(patient: Patient) -> bool:
    return patient.name not in (unnamed(patient.record_number, patient.pk), unnamed("", patient.pk))
