"""What staff record about a patient, apart from answers."""

from datetime import date, timedelta
from typing import Any
from uuid import UUID, uuid4, uuid5

from django import forms

from predictor.clinical.follow_up import Contact
from predictor.models import Patient

LONGEST_NOTE = 4000
YEAR, QUARTER = timedelta(days=366), timedelta(days=90)


class EntryForm(forms.Form):
    key = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4)

    def entry_key(self, patient: Patient) -> UUID:
        """The same for a double tap, and different when someone goes back and records something else."""
        return uuid5(self.cleaned_data["key"], f"{patient.pk} {self.cleaned_data}")


class NoteForm(EntryForm):
    text = forms.CharField(
        label="Add a note",
        max_length=LONGEST_NOTE,
        widget=forms.Textarea({"rows": 2}),
        error_messages={"required": "Write the note first."},
    )


class ContactForm(EntryForm):
    seen = forms.IntegerField(widget=forms.HiddenInput, min_value=0)
    outcome = forms.TypedChoiceField(choices=[(outcome.value, outcome) for outcome in Contact], coerce=Contact)
    on = forms.DateField(
        label="Day of the test, or of the next call", required=False, widget=forms.DateInput({"type": "date"})
    )
    text = forms.CharField(label="Note", required=False, max_length=LONGEST_NOTE, widget=forms.Textarea({"rows": 2}))

    def __init__(self, data: Any, today: date, seen: int) -> None:
        super().__init__(data, initial={"seen": seen}, auto_id="contact_%s")
        self.today = today

    def clean(self) -> None:
        outcome, day = self.cleaned_data.get("outcome"), self.cleaned_data.get("on")
        if outcome is Contact.NO_FURTHER_ACTION and not self.cleaned_data.get("text") and "text" not in self.errors:
            self.add_error("text", "Say why nothing more is needed, then press No further action again.")
        if outcome not in (Contact.BOOKED, Contact.CALL_LATER, Contact.TESTED_ELSEWHERE):
            self.cleaned_data["on"] = None
        elif day and outcome is Contact.CALL_LATER and day < self.today:
            self.add_error("on", "The next call cannot be in the past. Choose today or later.")
        elif day and not self.today - QUARTER <= day <= self.today + YEAR:
            self.add_error("on", "Choose a day from three months ago to a year from now.")


class DiagnosisForm(forms.Form):
    seen = forms.IntegerField(widget=forms.HiddenInput, min_value=0)
    grounds = forms.CharField(
        max_length=LONGEST_NOTE,
        widget=forms.Textarea({"rows": 3}),
        error_messages={"required": "The record does not confirm diabetes. Say what the diagnosis rests on."},
    )
    told = forms.BooleanField(label="The patient has been told", required=False)

    def __init__(self, data: Any, confirmed: bool, seen: int) -> None:
        super().__init__(data, initial={"seen": seen}, use_required_attribute=False)
        self.fields["grounds"].required = not confirmed
        self.fields["grounds"].label = "Note (optional)" if confirmed else "What the diagnosis rests on"
