"""Filters for the worklist, the programme's figures and the planner. They live in the address."""

from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID

from dateutil.relativedelta import relativedelta
from django import forms
from django.http import Http404

from predictor.actions.patients import catch_up
from predictor.clinical.follow_up import Step
from predictor.clinical.terms import Band, Severity
from predictor.models import Clinic, User
from predictor.models.worklist import NOBODY, OVERDUE, RECALL_DUE, Cursor, Worklist

from .searches import LONGEST

MOMENT = "%Y%m%dT%H%M%S.%f"


def _any(label: str, *codes: str) -> forms.ChoiceField:
    choices = [("", "Any"), *((str(code), code.replace("_", " ").capitalize()) for code in codes)]
    return forms.ChoiceField(label=label, choices=choices, required=False)


def write_moment(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime(MOMENT)


def write_cursor(cursor: Cursor) -> str:
    return f"{cursor.place}_{cursor.patient.hex}_{write_moment(cursor.since)}"


def _read_moment(text: str) -> datetime:
    moment = datetime.strptime(text, MOMENT).replace(tzinfo=UTC)
    if not 2000 < moment.year < 3000:
        raise ValueError
    return moment


def chosen_clinic(user: User, clinic_id: UUID | None) -> Clinic:
    """Someone who works in one need not name it."""
    found = [clinic for clinic in user.own_clinics if clinic_id in (None, clinic.pk)]
    if clinic_id and not found:
        raise Http404
    if len(found) != 1:
        options = ", ".join(f"{clinic.pk} ({clinic})" for clinic in found) or "you belong to none"
        raise forms.ValidationError({"clinic": f"Say which of your clinics this is for: {options}."})
    return found[0]


class ClinicChoice(forms.Form):
    clinic = forms.ChoiceField(required=False)

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data)
        self.user = user
        choices = [("", "All my clinics"), *((str(clinic.pk), clinic.name) for clinic in user.own_clinics)]
        self.fields["clinic"] = forms.ChoiceField(choices=choices, required=False)
        self.fields["clinic"].error_messages["invalid_choice"] = "You do not work in that clinic."

    @property
    def clinics(self) -> list[Clinic]:
        return [clinic for clinic in self.user.own_clinics if self.cleaned_data["clinic"] in ("", str(clinic.pk))]


class WorklistFilter(ClinicChoice):
    q = forms.CharField(required=False, max_length=LONGEST)
    s = forms.CharField(required=False)  # see `searches.opened`
    step = _any("Step", OVERDUE, *Step, RECALL_DUE)
    band = _any("Risk band", *reversed(Band))
    severity = _any("Severity grade", *reversed(Severity))
    moved = forms.CharField(required=False)
    after = forms.CharField(required=False)

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data, user)
        colleagues = User.objects.filter(clinics__in=user.own_clinics).exclude(pk=user.pk).distinct()
        others = ((str(pk), name) for pk, name in colleagues.values_list("pk", "username"))
        choices = [("", "Anyone"), (str(user.pk), "Me"), (NOBODY, "Nobody"), *others]
        self.fields["assignee"] = forms.ChoiceField(label="Assigned to", choices=choices, required=False)

    @property
    def choices(self) -> list[forms.BoundField]:
        names = ["step", "band", "severity", "assignee", *(["clinic"] if len(self.user.own_clinics) > 1 else [])]
        return [self[name] for name in names]

    def clean_s(self) -> None:
        if self.cleaned_data["s"]:
            raise forms.ValidationError("The search in this address cannot be read. Search again.")

    def clean_moved(self) -> datetime | None:
        try:
            return _read_moment(text) if (text := self.cleaned_data["moved"]) else None
        except ValueError:
            raise forms.ValidationError("This address is incomplete.") from None

    def clean_after(self) -> Cursor | None:
        if not (text := self.cleaned_data["after"]):
            return None
        try:
            place, patient, since = text.split("_")
            return Cursor(int(place[:9]), UUID(patient), _read_moment(since))
        except ValueError:
            raise forms.ValidationError("This address is incomplete.") from None

    def worklist(self) -> Worklist:
        filters = {name: self.cleaned_data[name] for name in ("q", "step", "band", "severity", "assignee", "moved")}
        catch_up(self.clinics)
        return Worklist(self.user, self.clinics, **filters)


class Period(ClinicChoice):
    months = forms.TypedChoiceField(
        label="First screened",
        choices=[("", "At any time"), (12, "In the last 12 months"), (3, "In the last 3 months"), (1, "This month")],
        coerce=int,
        required=False,
    )

    def since(self, today: date) -> date | None:
        months = self.cleaned_data["months"]
        return today.replace(day=1) - relativedelta(months=months - 1) if months else None


class Budget(ClinicChoice):
    tests = forms.IntegerField(label="Blood tests available", min_value=1, max_value=1_000_000, required=False)
