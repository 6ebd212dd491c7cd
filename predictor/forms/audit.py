"""What an administrator asks of the audit trail. It lives in the address, and holds only IDs and dates."""

from datetime import date, datetime, time
from typing import Any
from uuid import UUID

from django import forms
from django.utils import timezone

from predictor.models import AuditEntry, Patient, User
from predictor.models.audit import AuditQuerySet, Kind

NOBODY = "nobody"
INCOMPLETE = dict.fromkeys(("invalid", "invalid_choice", "min_value", "max_value"), "This address is incomplete.")


def _day(label: str) -> forms.DateField:
    widget = forms.DateInput({"type": "date"})
    return forms.DateField(label=label, required=False, input_formats=["%Y-%m-%d"], widget=widget)


class TrailFilter(forms.Form):
    who = forms.ChoiceField(required=False)
    kind = forms.ChoiceField(choices=[("", "Any"), *Kind.choices], required=False, error_messages=INCOMPLETE)
    since, until = _day("From"), _day("To")
    patient = forms.UUIDField(required=False, error_messages=INCOMPLETE)
    after = forms.IntegerField(required=False, min_value=1, max_value=2**62, error_messages=INCOMPLETE)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.staff: dict[UUID, str] = dict(User.objects.values_list("pk", "username"))
        choices = [("", "Anyone"), *((str(pk), name) for pk, name in self.staff.items()), (NOBODY, "Not staff")]
        self.fields["who"] = forms.ChoiceField(choices=choices, required=False, error_messages=INCOMPLETE)

    @property
    def choices(self) -> list[forms.BoundField]:
        return [self[name] for name in ("who", "kind", "since", "until")]

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if any(day and not 2000 <= day.year < 3000 for day in (since, until)):
            raise forms.ValidationError("Give the year in full, such as 2026.")
        if (since or date.min) > (until or date.max):
            raise forms.ValidationError("The first date is after the second.")

    def entries(self) -> AuditQuerySet:
        """Its days are those of the current time zone."""
        asked = self.cleaned_data
        found = AuditEntry.objects.newest_first(AuditEntry.objects.filter(pk=asked["after"] or 0).first())
        if asked["patient"]:
            patient = Patient.objects.filter(pk=asked["patient"]).first()
            ids = [patient.current.pk, *patient.current.aliases.values_list("pk", flat=True)] if patient else []
            found = found.about(ids or [asked["patient"]])
        if asked["who"]:
            found = found.filter(user_id=None if asked["who"] == NOBODY else UUID(asked["who"]))
        if asked["kind"]:
            found = found.filter(kind=asked["kind"])
        if asked["since"]:
            found = found.filter(at__gte=timezone.make_aware(datetime.combine(asked["since"], time.min)))
        if asked["until"]:
            found = found.filter(at__lte=timezone.make_aware(datetime.combine(asked["until"], time.max)))
        return found
