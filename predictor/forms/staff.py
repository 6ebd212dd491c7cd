"""What staff add to a known patient's record."""

import secrets
from datetime import date
from typing import Any

from django import forms

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, SCREENING
from predictor.clinical.crossover import MEASURED, clinical_values, from_the_record
from predictor.clinical.fields import Questionnaire, Topic
from predictor.clinical.findings import urgency_despite_problems
from predictor.clinical.problems import Problem
from predictor.clinical.reading import is_blank
from predictor.clinical.terms import Urgency
from predictor.clinical.validator import WHOLE_FORM
from predictor.models import Patient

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


class StaffEntry(forms.Form):
    """Catalogue questions about one patient, with the date of the measurements."""

    key = forms.CharField(widget=forms.HiddenInput, max_length=64, initial=lambda: secrets.token_hex(16))
    measured_on = forms.DateField(label="Date measured", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    questions: list[Question]

    def __init__(self, data: Any, patient: Patient, questionnaire: Questionnaire) -> None:
        super().__init__(data, initial={"measured_on": patient.clinic.today()})
        self.patient, self.questionnaire, self.answers = patient, questionnaire, Answers()
        self.held = patient.history(patient.clinic.now()).held()

    @property
    def error_summary(self) -> list[tuple[str, str, str]]:
        own = [("id_measured_on", "", str(message)) for messages in self.errors.values() for message in messages]
        return own + [(f"id_{q.name}", q.field.label, q.error) for q in self.questions if q.error]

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
        if day > self.patient.clinic.today():
            raise forms.ValidationError("The date measured is in the future.")
        if day < (self.patient.date_of_birth or date(1900, 1, 1)):
            raise forms.ValidationError("The date measured is before this person was born.")
        return day


class ResultsForm(StaffEntry):
    """Boxes start empty, with the value that still holds beside each. So nothing is entered twice by
    accident, and a repeat test with the same number still counts as a repeat."""

    def __init__(self, data: Any, patient: Patient) -> None:
        super().__init__(data, patient, SCREENING)
        male = self.held.choice("sex") == "male"
        self.questions = [
            Question(field, data or {}, patient.clinic, self.held)
            for field in SCREENING.fields
            if not (field.female_only and male) and not (field.name == AGE and patient.date_of_birth)
        ]

    @property
    def sections(self) -> list[tuple[str, bool, list[Question]]]:
        grouped = [
            (title, opened, [question for question in self.questions if question.field.topic in topics])
            for title, opened, topics in SECTIONS
        ]
        return [(title, opened or any(q.text or q.error for q in some), some) for title, opened, some in grouped]

    def clean(self) -> None:
        today, born = self.patient.clinic.today(), self.patient.date_of_birth
        checked = check(self.questions, today=today, born=born, held=self.held)
        self.answers = checked.answers
        asked = {name for question in self.questions for name in (question.column, question.field.name)}
        for problem in checked.problems:
            if problem.column not in asked:  # it is about a value that they already have
                self.add_error(None, str(problem))
        if not checked.problems and not self.answers.keys() - ({AGE} if born else set()):
            self.add_error(None, "Enter at least one result or answer.")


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
