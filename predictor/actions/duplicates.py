"""Records that may be one person's."""

from django.db import transaction

from predictor.models import Duplicate, Patient, User, search

from .audit import audit

MOST_CANDIDATES = 200  # of each kind, so that a very common name costs no more than another
MOST_OFFERED = 5


def look_for(patient: Patient) -> None:
    """Offer its likely duplicates afresh. A pair that someone has dismissed stays dismissed."""
    Duplicate.objects.offered_for(patient).delete()
    if patient.merged_into_id:
        return
    others = Patient.objects.filter(clinic=patient.clinic_id, merged_into=None).exclude(pk=patient.pk)
    others = others.only("name", "phone", "date_of_birth", "created_at")
    born = others.filter(date_of_birth=patient.date_of_birth)[:MOST_CANDIDATES] if patient.date_of_birth else []
    candidates = dict.fromkeys([*born, *others.filter(name_key=patient.name_key)[:MOST_CANDIDATES]])
    alike = [other for other in candidates if search.alike(patient, other)][:MOST_OFFERED]
    pairs = (sorted((patient, other), key=lambda one: (one.created_at, one.pk)) for other in alike)
    Duplicate.objects.bulk_create([Duplicate(earlier=a, later=b) for a, b in pairs], ignore_conflicts=True)


@transaction.atomic
def dismiss(*, one: Patient, other: Patient, by: User) -> None:
    Duplicate.objects.filter(earlier__in=(one, other), later__in=(one, other)).update(dismissed=True)
    audit(by, "said that two records are different people", one)
