"""A clinic's settings."""

import re
from calendar import day_name
from typing import Any
from zoneinfo import available_timezones

from django import forms

from diabetesapp import languages
from predictor.models import Clinic

from .identity import validate_phone

TIME = r"(\d\d?)(?:[:.h]?(\d\d))?\s*(?:([ap])\.?m\.?)?"
SPAN = re.compile(rf"{TIME}\s*(?:-|–|—|to)\s*{TIME}")
TEXTS = {
    "consent_text": ("Consent terms", "One point on each line. Leave it empty for the standard terms."),
    "privacy_text": ("Privacy notice", "Patients can open it under the consent terms."),
}
SECTIONS = (
    ("The clinic", "", ("name", "time_zone", "body_units", "lab_units", "guideline")),
    ("Whom patients call", "", ("phone", "emergency", "out_of_hours")),
    ("Urgent results", "", ("duty",)),
    ("Opening hours", "Like 08:30-12:00, 13:00-17:30. Leave a closed day empty.", ("hours_",)),
    ("Consent and privacy", "A language that you leave empty shows your text in another.", tuple(TEXTS)),
)


def time_zones() -> list[tuple[str, str]]:
    places = sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))
    return [("", "Choose"), *((zone, zone.replace("_", " ")) for zone in (*places, "UTC"))]


class HoursField(forms.CharField):
    """One day's opening hours, as pairs such as ("08:30", "17:00")."""

    def clean(self, value: Any) -> list[tuple[str, str]]:
        text = super().clean(value).lower()
        parts = [] if text in ("", "closed") else re.split(r"\s*(?:[,;&]|\band\b)\s*", text)
        return sorted(self._span(part) for part in parts)

    def _span(self, text: str) -> tuple[str, str]:
        if not (match := SPAN.fullmatch(text)):
            raise forms.ValidationError(f"“{text}” is not a span of time. Write it like 08:30-17:00.")
        start, end = self._time(*match.groups()[:3]), self._time(*match.groups()[3:])
        end = "24:00" if end == "00:00" else end
        # In "2-6pm" the first time is not two in the morning.
        if start >= end or (match[6] == "p" and not match[3] and start < "07:00"):
            raise forms.ValidationError(f"“{text}” is unclear. Use the 24-hour clock, like 09:00-17:00.")
        return start, end

    @staticmethod
    def _time(hours: str, minutes: str | None, half: str | None) -> str:
        hour, minute = int(hours), int(minutes or 0)
        if minute > 59 or (hour, minute) > ((12, 59) if half else (24, 0)):
            raise forms.ValidationError(f"{hours}:{minute:02} is not a time.")
        return f"{hour % 12 + 12 * (half == 'p') if half else hour:02}:{minute:02}"


class FirstClinicForm(forms.ModelForm):
    time_zone = forms.ChoiceField(choices=time_zones, widget=forms.Select({"data-guess-time-zone": True}))
    # Patients' pages dial these, so each must be one number.
    emergency_number = forms.RegexField(
        r"^\+?[0-9][0-9 ]{1,18}$",
        help_text="The one for an ambulance, such as 911, 999 or 112. A patient who is very unwell is told to call it.",
        error_messages={"invalid": "Enter one number, in digits."},
    )
    phone = forms.CharField(
        label="Clinic's phone number",
        help_text="Patients who need a test get a button that calls it.",
        max_length=30,
        required=False,
        validators=[validate_phone],
    )

    class Meta:
        model = Clinic
        fields = ["name", "time_zone", "emergency_number", "phone", "body_units", "lab_units", "guideline"]
        help_texts = {"guideline": "Choose the guideline that you follow. The limits for diabetes are the same."}

    @property
    def sections(self) -> list[tuple[str, str, list[forms.BoundField]]]:
        """Each heading and hint, with those of its fields that this form has."""
        found = (
            (heading, hint, [field for prefix in prefixes for field in self if field.name.startswith(prefix)])
            for heading, hint, prefixes in SECTIONS
        )
        return [(heading, hint, fields) for heading, hint, fields in found if fields]


class ClinicForm(FirstClinicForm):
    out_of_hours_number = forms.RegexField(
        r"^\+?[ ().\-/]*([0-9][ ().\-/]*){2,15}$",
        label="Out-of-hours number",
        help_text="For patients who need someone today when the clinic is closed, such as 111.",
        max_length=30,
        required=False,
        error_messages={"invalid": "Enter one number, in digits."},
    )

    class Meta(FirstClinicForm.Meta):
        fields = [*FirstClinicForm.Meta.fields, "out_of_hours_number", "duty_email"]
        labels = {"duty_email": "Duty clinician's email"}
        help_texts = FirstClinicForm.Meta.help_texts | {
            "duty_email": "Where email is set up, it is told of them. If it is empty, all the clinic's staff are."
        }

    def __init__(self, data: Any, instance: Clinic | None = None) -> None:
        super().__init__(data, instance=instance)
        for day, name in enumerate(day_name):
            spans = ", ".join(f"{start}-{end}" for weekday, start, end in self.instance.opening_hours if weekday == day)
            self.fields[f"hours_{day}"] = HoursField(label=name, initial=spans, required=False, max_length=60)
        for text, (label, hint) in TEXTS.items():
            for code, language in languages.names():
                self.fields[f"{text}_{code}"] = forms.CharField(
                    label=f"{label}: {language}",
                    help_text=hint,
                    initial=getattr(self.instance, text).get(code),
                    required=False,
                    max_length=5000,
                    widget=forms.Textarea({"rows": 4, "lang": code}),
                )

    def save(self, commit: bool = True) -> Clinic:
        given = self.cleaned_data
        self.instance.opening_hours = [[day, *span] for day in range(7) for span in given[f"hours_{day}"]]
        for text in TEXTS:
            written = {code: given[f"{text}_{code}"] for code, _ in languages.names()}
            setattr(self.instance, text, {code: words for code, words in written.items() if words})
        return super().save(commit)
