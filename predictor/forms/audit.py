"""What an administrator asks of the audit trail. It lives in the address, and holds only IDs and dates."""

from datetime import date, datetime, time
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Case, Q, When
from django.utils import timezone

from predictor.models import AuditEntry, Patient, User
from predictor.models.audit import Kind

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

    def entries(self, most: int) -> list[AuditEntry]:
        """Newest first. Its days are those of the current time zone."""
        asked, found = self.cleaned_data, AuditEntry.objects.all()
        if asked["after"] and (last := AuditEntry.objects.filter(pk=asked["after"]).first()):
            found = found.before(last)
        if asked["since"]:
            found = found.filter(at__gte=timezone.make_aware(datetime.combine(asked["since"], time.min)))
        if asked["until"]:
            found = found.filter(at__lte=timezone.make_aware(datetime.combine(asked["until"], time.max)))
        who = Q(user_id=None if asked["who"] == NOBODY else UUID(asked["who"])) if asked["who"] else Q()
        kinds = [asked["kind"]] if asked["kind"] else Kind.values
        if not asked["patient"]:
            return found.filter(who).newest_of(kinds, most)
        # As one expression, or SQLite would walk the index of kinds in place of the patient's few entries.
        wanted = Case(When(who & Q(kind__in=kinds), then=True), default=False)
        return found.about(_with_merged(asked["patient"])).filter(wanted).newest(most)


def _with_merged(patient_id: UUID) -> list[UUID]:
    if not (patient := Patient.objects.filter(pk=patient_id).first()):
        return [patient_id]
    return [patient.current.pk, *patient.current.aliases.values_list("pk", flat=True)]
