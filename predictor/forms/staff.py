"""What staff add to a known patient's record."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from itertools import takewhile
from typing import Any

from django import forms

from predictor.actions.assessments import dated
from predictor.clinical.answers import Answers, Value
from predictor.clinical.catalogue import AGE, SCREENING, TESTS
from predictor.clinical.crossover import MEASURED, clinical_values, from_the_record
from predictor.clinical.fields import Questionnaire, Topic
from predictor.clinical.findings import urgency_despite_problems
from predictor.clinical.history import History
from predictor.clinical.problems import Problem
from predictor.clinical.reading import is_blank
from predictor.clinical.reports import moment
from predictor.clinical.terms import Urgency
from predictor.clinical.validator import WHOLE_FORM
from predictor.models import Assessment, Clinic, Patient

from .identity import DetailsForm
from .questions import Question, as_inputs, check

# Title, whether it starts open, and its topics.
SECTIONS = (
    ("Glucose and HbA1c", True, (Topic.READING, Topic.TESTS)),
    ("Vitals", True, (Topic.VITALS,)),
    ("Lipids, liver and kidney", False, (Topic.LABS,)),
    ("Height, weight and waist", False, (Topic.BODY,)),
    ("How they are now", False, (Topic.UNWELL, Topic.SYMPTOMS, Topic.SITUATION)),
    ("Other answers", False, (Topic.YOU, Topic.HISTORY, Topic.LIFE)),
)


def errors_of(form: forms.BaseForm, whole: str = "") -> list[tuple[str, str, str]]:
    """For a summary. An error about the whole form leads to the field `whole`."""
    return [
        (f"id_{name if name in form.fields else whole}", "", str(message))
        for name, messages in form.errors.items()
        for message in messages
    ]


class StaffEntry(forms.Form):
    """Catalogue questions about one patient, with the date of the measurements."""

    key = forms.CharField(widget=forms.HiddenInput, max_length=64, initial=lambda: secrets.token_hex(16))
    measured_on = forms.DateField(label="Date measured", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    questions: list[Question]

    def __init__(
        self, data: Any, patient: Patient, questionnaire: Questionnaire, history: History | None = None
    ) -> None:
        history = history or patient.history(patient.clinic.now())
        self.held, self.today = history.held(), history.now.date()
        super().__init__(data, initial={"measured_on": self.today})
        self.patient, self.questionnaire, self.answers = patient, questionnaire, Answers()

    @property
    def error_summary(self) -> list[tuple[str, str, str]]:
        return errors_of(self, "measured_on") + [
            (f"id_{q.name}", q.field.label, q.error) for q in self.questions if q.error
        ]

    @property
    def urgency(self) -> Urgency | None:
        """Of a form that was refused."""
        whole = Answers({**self.held, **clinical_values(self.questionnaire, self.answers)})
        return urgency_despite_problems(whole, self.patient.clinic.limits) if self.is_bound else None

    @property
    def fingerprint(self) -> str:
        """The same for a double click, and different when someone goes back, changes a value and saves again."""
        return (
            f"{self.patient.pk} {self.cleaned_data['key']} {self.cleaned_data['measured_on']} {self.answers.to_json()}"
        )

    def is_valid(self) -> bool:
        return super().is_valid() and not any(question.error for question in self.questions)

    def clean_measured_on(self) -> date:
        day: date = self.cleaned_data["measured_on"]
        if day > self.today:
            late = "in the future" if self.today == self.patient.clinic.today() else "after this was entered"
            raise forms.ValidationError(f"The date measured is {late}.")
        if day < (self.patient.date_of_birth or date(1900, 1, 1)):
            raise forms.ValidationError("The date measured is before this person was born.")
        return day


class ResultsForm(StaffEntry):
    """Boxes start empty, with the value that still holds beside each. So nothing is entered twice by
    accident, and a repeat test with the same number still counts as a repeat."""

    SECTIONS: tuple[tuple[str, bool, tuple[Topic, ...]], ...] = SECTIONS

    def __init__(self, data: Any, patient: Patient, history: History | None = None) -> None:
        super().__init__(data, patient, SCREENING, history)
        self.questions = self._questions(data or {})

    def _questions(self, typed: Mapping[str, str]) -> list[Question]:
        settled = {AGE: self.patient.date_of_birth, "known_diabetes": self.patient.diagnosed_on}
        male = self.held.choice("sex") == "male"
        return [
            Question(field, typed, self.patient.clinic, self.held)
            for field in SCREENING.fields
            if not (field.female_only and male) and not settled.get(field.name)
        ]

    @property
    def sections(self) -> list[tuple[str, bool, list[Question]]]:
        grouped = [
            (title, opened, [question for question in self.questions if question.field.topic in topics])
            for title, opened, topics in self.SECTIONS
        ]
        return [(title, opened or any(q.text or q.error for q in some), some) for title, opened, some in grouped]

    def clean(self) -> None:
        born = self.patient.date_of_birth
        checked = check(self.questions, today=self.today, born=born, held=self.held)
        self.answers = checked.answers
        asked = {name for question in self.questions for name in (question.column, question.field.name)}
        for problem in checked.problems:
            if problem.column not in asked:  # it is about a value that they already have
                self.add_error(None, str(problem))
        if not checked.problems and not self.answers.keys() - ({AGE} if born else set()):
            self.add_error(None, "Enter at least one result or answer.")


class NewPatientForm(ResultsForm):
    """Who they are, their answers and any results, on one page."""

    SECTIONS = (
        ("How they are now", True, (Topic.UNWELL, Topic.SYMPTOMS, Topic.SITUATION)),
        ("Sex, height and weight", True, (Topic.YOU, Topic.BODY)),
        ("Health and everyday life", True, (Topic.HISTORY, Topic.LIFE)),
        *((title, False, topics) for title, _, topics in SECTIONS[:3]),
    )
    consent = forms.BooleanField(
        label="The patient agrees to the clinic's consent terms",
        error_messages={"required": "Tick the box once the patient has agreed."},
    )

    def __init__(self, data: Any, clinic: Clinic) -> None:
        super().__init__(data, Patient(clinic=clinic))
        self.who = DetailsForm(data, self.patient)

    @property
    def error_summary(self) -> list[tuple[str, str, str]]:
        return [*errors_of(self.who), *super().error_summary]

    @property
    def fingerprint(self) -> str:
        """One page makes one patient. It is compared before the record number is found to be taken."""
        return f"{self.patient.clinic_id} {sorted((k, v) for k, v in self.data.items() if 'csrf' not in k)}"

    def is_valid(self) -> bool:
        return super().is_valid() and self.who.is_valid()

    def full_clean(self) -> None:
        if self.is_bound:
            self.who.is_valid()
            for name, value in self.who.details.items():
                setattr(self.patient, name, value)
        super().full_clean()


class CorrectionForm(ResultsForm):
    """It starts with what an assessment brought, and is judged as of that time."""

    SECTIONS = tuple((title, False, topics) for title, _, topics in SECTIONS)

    def __init__(self, data: Any, original: Assessment) -> None:
        patient, self.original = original.patient, original
        earlier = takewhile(lambda one: one != original, patient.standing())
        self.history = History((one.brought for one in earlier), patient.clinic.local(original.created_at))
        self.as_entered = {"finger_prick": "yes"} if any(v.finger_prick for v in original.brought.values()) else {}
        for name, value in original.brought.items():
            self.as_entered |= as_inputs(SCREENING.by_name[name], value)
        super().__init__(data, patient, self.history)
        self.questions = self._questions(self.as_entered if data is None else data)
        times = [value.at for value in original.brought.values() if value.at]
        self.initial["measured_on"] = patient.clinic.local(min(times, default=original.created_at)).date()

    def corrected(self) -> Answers:
        """A value whose boxes were not touched keeps its digits and unit, as does one that has no box here."""
        before, answers = self.original.brought, Answers(self.answers)
        asked = {question.field.name: question for question in self.questions}
        for name, value in before.items():
            if name not in asked:
                answers.setdefault(name, value)
            elif value.unit and name in answers and not SCREENING.by_name[name].unit(value.unit).on_forms:
                untouched = self.as_entered.items() >= asked[name].inputs.items()
                answers[name] = value if untouched else answers[name]
        mixed = len({before[name].finger_prick for name in TESTS if name in before}) > 1
        for name in answers.keys() & before.keys():
            pricked = answers[name].finger_prick and (before[name].finger_prick or not mixed)
            answers[name] = replace(answers[name], at=self._date_of(before[name]), finger_prick=pricked)
        return dated(SCREENING, answers, self.cleaned_data["measured_on"], self.history.now)

    def _date_of(self, value: Value) -> datetime | None:
        """Imported values can have several dates. Only those of the day that the form showed move with it."""
        day, shown, now = self.cleaned_data["measured_on"], self.initial["measured_on"], self.history.now
        if day == shown or not value.at or value.at.astimezone(now.tzinfo).date() != shown:
            return value.at
        return moment(day, now) if value.at < now else None


class ResearchForm(StaffEntry):
    """It starts with what the record holds, and is judged on what is in its own boxes."""

    def __init__(self, data: Any, patient: Patient, questionnaire: Questionnaire) -> None:
        super().__init__(data, patient, questionnaire)
        self.known = dict(from_the_record(questionnaire, self.held))
        typed: dict[str, str] = {}
        for name, value in self.known.items():
            typed |= as_inputs(questionnaire.by_name[name], value)
        self.questions = [
            Question(field, typed if data is None else data, patient.clinic) for field in questionnaire.fields
        ]

    @property
    def has_measurements(self) -> bool:
        return any(question.field.clinical_name in MEASURED for question in self.questions)

    def clean(self) -> None:
        checked = check(self.questions, today=self.patient.clinic.today(), born=None, questionnaire=self.questionnaire)
        self.answers = checked.answers
        for problem in checked.problems:
            if problem.column == WHOLE_FORM:
                self.add_error(None, problem.message())
        if self.held.child:
            self.add_error(None, Problem(WHOLE_FORM, "not_an_adult").message())
        for question in self.questions:
            if question.field.blanks and not (
                question.error or is_blank(question.text) or question.field.name in self.answers
            ):
                question.error = f"{question.text} is not possible. Leave it empty if it was not measured."
