"""Who a patient is."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from django import forms
from django.utils.dates import MONTHS
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from predictor.clinical.catalogue import DATE_OF_BIRTH
from predictor.clinical.validator import validate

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

    def to_python(self, value: Sequence[str | None] | None) -> date:
        day, month, year = ((part or "").strip() for part in value or ("", "", ""))
        if not (day or month or year):
            raise forms.ValidationError(_("Enter your date of birth."))
        named = (number for number, name in MONTHS.items() if str(name).casefold().startswith(month.casefold()))
        try:
            if len(year) != 4:
                raise ValueError
            return date(int(year), next(named) if month.isalpha() and len(month) >= 3 else int(month), int(day))
        except (ValueError, OverflowError, StopIteration):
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

    def __init__(self, data: Any, today: date) -> None:
        super().__init__(data, use_required_attribute=False)
        self.today = today

    def clean_born(self) -> date:
        born: date = self.cleaned_data["born"]
        for problem in validate({DATE_OF_BIRTH: born.isoformat()}, today=self.today).problems:
            if problem.column == DATE_OF_BIRTH:
                raise forms.ValidationError(problem.message(gettext))
        return born
