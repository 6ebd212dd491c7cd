"""Who a patient is."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from django import forms
from django.utils.dates import MONTHS
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from diabetesapp import languages
from predictor.clinical.catalogue import DATE_OF_BIRTH
from predictor.clinical.validator import validate
from predictor.models import Patient

PHONE = re.compile(r"\+?[ ().\-/]*(\d[ ().\-/]*){5,15}")


def validate_phone(text: str) -> None:
    if not PHONE.fullmatch(text):
        raise forms.ValidationError(_("Enter a phone number in digits, like 555 010 0123."))


class BirthDateWidget(forms.MultiWidget):
    def __init__(self) -> None:
        super().__init__({"day": forms.TextInput, "month": forms.TextInput, "year": forms.TextInput})


class BirthDateField(forms.Field):
    """Day, month and year in boxes of their own, so that their order is never in doubt."""

    widget = BirthDateWidget

    def to_python(self, value: Sequence[str | None] | None) -> date | None:
        day, month, year = ((part or "").strip() for part in value or ("", "", ""))
        if not (day or month or year):
            if not self.required:
                return None
            raise forms.ValidationError(_("Enter your date of birth."))
        named = (number for number, name in MONTHS.items() if str(name).casefold().startswith(month.casefold()))
        try:
            if len(year) != 4:
                raise ValueError
            return date(int(year), next(named) if month.isalpha() and len(month) >= 3 else int(month), int(day))
        except ValueError, OverflowError, StopIteration:
            raise forms.ValidationError(_("Enter a real date, with all four digits of the year.")) from None


class BirthDateForm(forms.Form):
    born = BirthDateField()


class IdentityForm(forms.Form):
    name = forms.CharField(
        label=_("Full name"),
        max_length=120,
        error_messages={"required": _("Enter your name.")},
        widget=forms.TextInput({"spellcheck": "false", "autocapitalize": "words"}),
    )
    born = BirthDateField()
    phone = forms.CharField(
        label=_("Phone number"),
        help_text=_("So that the clinic can call you. Leave it empty if you have no phone."),
        max_length=30,
        required=False,
        validators=[validate_phone],
        widget=forms.TextInput({"type": "tel"}),
    )

    def __init__(self, data: Any, today: date, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial, use_required_attribute=False)
        self.today = today

    def clean_born(self) -> date | None:
        born: date | None = self.cleaned_data["born"]
        for problem in validate({DATE_OF_BIRTH: str(born or "")}, today=self.today).problems:
            if problem.column == DATE_OF_BIRTH:
                raise forms.ValidationError(problem.message(gettext))
        return born


class DetailsForm(IdentityForm):
    """The same from staff, with what only they can enter."""

    born = BirthDateField(required=False)
    email = forms.EmailField(required=False)
    record_number = forms.CharField(max_length=40, required=False)
    language = forms.ChoiceField(label="Language for messages and printouts", choices=languages.names)
    opted_out = forms.BooleanField(label="Wants no texts or emails", required=False)

    def __init__(self, data: Any, patient: Patient) -> None:
        initial = {name: getattr(patient, name, None) for name in self.base_fields}
        if born := patient.date_of_birth:
            initial["born"] = [born.day, born.month, born.year]
        super().__init__(data, patient.clinic.today(), initial)
        self.patient = patient
        self.fields["name"].error_messages = {"required": "Enter the patient's name."}
        self.fields["phone"].help_text = ""

    @property
    def details(self) -> dict[str, Any]:
        return {"date_of_birth" if name == "born" else name: value for name, value in self.cleaned_data.items()}

    def clean_record_number(self) -> str:
        number: str = self.cleaned_data["record_number"]
        others = self.patient.clinic.patients.numbered(number).exclude(pk=self.patient.pk)
        if other := others.first():
            if other.current == self.patient:
                raise forms.ValidationError("A merge brought this number to the record already, and search finds it.")
            raise forms.ValidationError(f"This number is on the record of {other.current.name}. Search for it.")
        return number
