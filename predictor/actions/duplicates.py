"""Records that may be one person's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import cast
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from predictor.models import Clinic, Duplicate, Patient, User, search

from .audit import audit

MOST_CANDIDATES = 200  # of each kind, so that a very common name costs no more than another
MOST_OFFERED = 5


def look_for(patient: Patient) -> None:
    """Offer its likely duplicates afresh. A pair that someone has dismissed stays dismissed."""
    Duplicate.objects.offered_for(patient).delete()
    if not patient.merged_into_id:
        offer(patient)


def offer(patient: Patient) -> None:
    others = _others(patient.clinic_id)
    born = others.filter(date_of_birth=patient.date_of_birth)[:MOST_CANDIDATES] if patient.date_of_birth else []
    named = others.filter(name_key=patient.name_key)[:MOST_CANDIDATES]
    Duplicate.objects.bulk_create(_pairs(patient, [*born, *named]), ignore_conflicts=True)


def among_arrivals(clinic: Clinic, arrivals: Sequence[Patient]) -> list[Duplicate]:
    """The same for many who are not stored yet, with two queries.

    The clinic's own system has told apart two people with record numbers, so they are compared only under one name.
    """
    born: defaultdict[tuple[object, bool], list[Patient]] = defaultdict(list)
    named: defaultdict[str, list[Patient]] = defaultdict(list)
    stored = _others(clinic.pk).exclude(pk__in=[one.pk for one in arrivals if not one._state.adding])
    numbered, unnumbered = (
        {one.date_of_birth for one in arrivals if bool(one.record_number) is n} for n in (True, False)
    )
    same_day = Q(date_of_birth__in=unnumbered) | Q(date_of_birth__in=numbered, record_number="")
    for other in stored.filter(same_day):
        born[other.date_of_birth, bool(other.record_number)].append(other)
    for other in stored.filter(name_key__in={one.name_key for one in arrivals}):
        named[other.name_key].append(other)
    pairs = []
    for one in arrivals:
        day, has_number = one.date_of_birth, bool(one.record_number)
        kinds = [named[one.name_key], born[day, False], [] if has_number else born[day, True]]
        pairs += _pairs(one, (other for kind in kinds for other in kind[-MOST_CANDIDATES:]))
        named[one.name_key].append(one)
        born[day, has_number] += [one] if day else []
    return pairs


def _others(clinic_id: UUID) -> QuerySet[Patient]:
    """As named tuples, since there can be thousands."""
    names = ("pk", "name", "name_key", "phone", "record_number", "date_of_birth", "created_at")
    people = Patient.objects.filter(clinic=clinic_id, merged_into=None)
    return cast(QuerySet[Patient], people.values_list(*names, named=True))


def _pairs(patient: Patient, candidates: Iterable[Patient]) -> list[Duplicate]:
    others = {one.pk: one for one in candidates if one.pk != patient.pk}
    alike = (other for other in others.values() if search.alike(patient, other))
    pairs = (sorted((one.created_at, one.pk) for one in (patient, other)) for other in islice(alike, MOST_OFFERED))
    return [Duplicate(earlier_id=earlier, later_id=later) for (_, earlier), (_, later) in pairs]


@transaction.atomic
def dismiss(*, one: Patient, other: Patient, by: User) -> None:
    Duplicate.objects.filter(earlier__in=(one, other), later__in=(one, other)).update(dismissed=True)
    audit(by, "said that two records are different people", one)
