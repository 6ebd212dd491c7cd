"""The audit trail, for administrators."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from predictor.actions.audit import audit
from predictor.forms.audit import TrailFilter
from predictor.models import AuditEntry, Clinic, Patient, User

from .access import StaffRequest, administrators_only

PAGE = 50
THINGS = {"TrainedModel": "Model", "TrainingRun": "Training run", "User": "Staff"}


@dataclass(frozen=True)
class Subject:
    words: str
    patient_id: UUID | None = None
    may_open: bool = False


@administrators_only
def trail(request: StaffRequest) -> HttpResponse:
    form = TrailFilter(request.GET)
    if not form.is_valid():
        return render(request, "privacy/audit.html", {"form": form}, status=400)
    zone = next((clinic.time_zone for clinic in request.user.own_clinics), "UTC")
    with timezone.override(zone):
        entries = form.entries(PAGE + 1)
        shown, chosen = entries[:PAGE], form.cleaned_data["patient"]
        people = _people(request.user, {pk for pk in (chosen, *(one.patient_id for one in shown)) if pk})
        names = form.staff | dict(Clinic.objects.values_list("pk", "name"))
        context = {
            "form": form,
            "zone": zone,
            "about": people.get(chosen),
            "rows": _rows(shown, people, names),
            "next_page": shown[-1].pk if len(entries) > PAGE else None,
        }
        audit(request.user, "viewed the audit trail", Patient(pk=chosen) if chosen and shown else request.user)
        return render(request, "privacy/audit.html", context)


def _people(user: User, ids: Collection[UUID]) -> dict[UUID, Subject]:
    names = dict(Patient.objects.visible_to(user).filter(pk__in=ids).values_list("pk", "name"))
    clinics = dict(Patient.objects.filter(pk__in=ids).values_list("pk", "clinic__name"))

    def unnamed(pk: UUID) -> str:
        return f"Patient {pk.hex[:8]} of {clinics[pk]}" if pk in clinics else f"Erased patient {pk.hex[:8]}"

    return {pk: Subject(names.get(pk) or unnamed(pk), pk, pk in names) for pk in ids}


def _rows(
    entries: Sequence[AuditEntry], people: dict[UUID, Subject], names: dict[UUID, str]
) -> list[tuple[AuditEntry, str, Subject]]:
    def subject(entry: AuditEntry) -> Subject:
        if entry.patient_id:
            return people[entry.patient_id]
        thing = THINGS.get(entry.subject_type, entry.subject_type)
        return Subject(names.get(entry.subject_id) or f"{thing} {entry.subject_id.hex[:8]}")

    return [(one, names.get(one.user_id, one.user_id.hex[:8]) if one.user_id else "", subject(one)) for one in entries]
