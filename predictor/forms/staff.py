"""What staff add to a known patient's record."""

import secrets
from datetime import date
from typing import Any

from django import forms

from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, SCREENING
from predictor.clinical.fields import Topic
from predictor.models import Patient

from .questions import Question, check

# Title, whether it starts open, and its topics.
SECTIONS = (
    ("Glucose and HbA1c", True, (Topic.READING, Topic.TESTS)),
    ("Vitals", True, (Topic.VITALS,)),
    ("Lipids, liver and kidney", False, (Topic.LABS,)),
    ("Height, weight and waist", False, (Topic.BODY,)),
    ("How they are now", False, (Topic.UNWELL, Topic.SYMPTOMS, Topic.SITUATION)),
    ("Other answers", False, (Topic.YOU, Topic.HISTORY, Topic.LIFE)),
)


class ResultsForm(forms.Form):
    """Boxes start empty, with the value that still holds beside each. So nothing is entered twice by
    accident, and a repeat test with the same number still counts as a repeat."""

    key = forms.CharField(widget=forms.HiddenInput, max_length=64, initial=lambda: secrets.token_hex(16))
    measured_on = forms.DateField(label="Date measured", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))

    def __init__(self, data: Any, patient: Patient) -> None:
        clinic = patient.clinic
        super().__init__(data, initial={"measured_on": clinic.today()})
        self.patient, self.held, self.answers = patient, patient.history(clinic.now()).held(), Answers()
        male = self.held.choice("sex") == "male"
        self.questions = [
            Question(field, data or {}, clinic, self.held)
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

    @property
    def error_summary(self) -> list[tuple[str, str, str]]:
        own = [("id_measured_on", "", str(message)) for messages in self.errors.values() for message in messages]
        return own + [(f"id_{q.name}", q.field.label, q.error) for q in self.questions if q.error]

    @property
    def whole(self) -> Answers:
        return Answers({**self.held, **self.answers})

    @property
    def fingerprint(self) -> str:
        """The same for a double click, and different when someone goes back, changes a value and saves again."""
        return f"{self.cleaned_data['key']} {self.cleaned_data['measured_on']} {self.answers.to_json()}"

    def is_valid(self) -> bool:
        return super().is_valid() and not any(question.error for question in self.questions)

    def clean_measured_on(self) -> date:
        day: date = self.cleaned_data["measured_on"]
        if day > self.patient.clinic.today():
            raise forms.ValidationError("The date measured is in the future.")
        if day < (self.patient.date_of_birth or date(1900, 1, 1)):
            raise forms.ValidationError("The date measured is before this person was born.")
        return day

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
