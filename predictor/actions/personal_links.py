"""Links that ask a known patient to fill in the form. Audit rows name the patient, since a link's ID is its secret."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from predictor.models import Patient, PersonalLink, User
from predictor.models.entries import OPT_OUT

from . import patients
from .audit import audit, audit_each

INVITABLE = Q(date_of_birth__isnull=False, opted_out=False, ended="")
BATCH = 500  # to a transaction, so that a long list holds up no patient


def links_for(*, people: Sequence[UUID], by: User, email_from_site: str = "") -> Iterator[PersonalLink]:
    """One for each person who may be sent one, in their order. A link that still works is used again.

    With `email_from_site`, the address of this service, it is also emailed to whoever has not had it.
    """
    for start in range(0, len(people), BATCH):
        yield from _batch(people[start : start + BATCH], by, email_from_site)


@transaction.atomic
def _batch(wanted: Sequence[UUID], by: User, site: str) -> list[PersonalLink]:
    now = timezone.now()
    people = Patient.objects.filter(INVITABLE).select_related("clinic").in_bulk(wanted)
    earlier = PersonalLink.objects.filter(patient__in=people, expires_at__gt=now)
    links = {link.patient_id: link for link in earlier if link.works}
    new = {pk: PersonalLink(patient_id=pk, expires_at=now) for pk in people if pk not in links}
    PersonalLink.objects.bulk_create(new.values())
    links |= new
    given = PersonalLink.objects.filter(pk__in=[link.pk for link in links.values()])
    given.update(expires_at=now + PersonalLink.LIFE)
    if site:
        unsent = given.exclude(email=PersonalLink.Email.SENT).exclude(patient__email="")
        unsent.update(email=PersonalLink.Email.QUEUED, email_after=now, site=site)
    audit_each(by, "gave out a personal link", people.values())
    for link in links.values():
        link.patient = people[link.patient_id]
    return [links[pk] for pk in wanted if pk in links]


@transaction.atomic
def revoke(*, patient: Patient, by: User) -> None:
    PersonalLink.objects.leading_to(patient).update(revoked=True)
    audit(by, "revoked personal links", patient)


@transaction.atomic
def opt_out(*, patient: Patient, out: bool = True, by: User | None) -> None:
    """It stops texts and emails. Follow-up of a result goes on."""
    patient = patients.lock(patient.pk)
    if patient.opted_out != out:
        Patient.objects.filter(pk=patient.pk).update(opted_out=out, revision=F("revision") + 1)
        text = "Asked for no texts or emails." if out else "Agreed to texts and emails again."
        patient.entries.create(kind=OPT_OUT, text=text, created_by=by)
        audit(by, "opted out of messages" if out else "opted in to messages", patient)
