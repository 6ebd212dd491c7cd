"""Fills the database of `DIABETESAPP_HOME` or `DATABASE_URL` with 100,000 patients and 300,000 assessments.

500 made-up people go through the real actions and the real model. The rest are their copies, with other names,
numbers, birth dates, chances and due dates.
"""

import random
import uuid
from copy import copy
from datetime import date, timedelta

from django.db import connection, transaction
from django.utils import timezone

from predictor.actions import accounts, patients
from predictor.management.demo_clinic import STORIES, Visit
from predictor.management.made_up import NAMES, SURNAMES, MadeUpPerson
from predictor.models import Assessment, Clinic, Entry, Patient, Result, User, places, search
from predictor.tasks import scoring
from tests.service import PASSWORD

PATIENTS, ORIGINALS, ASSESSMENTS_EACH = 100_000, 500, 3
FIRST_NAMES = " ".join(f"{women} {men}" for women, men, _ in NAMES.values()).split()


def fill():
    chance = random.Random(11)
    # It is never the same day in these two, which is the harder case for someone who works in both.
    large, small = (
        Clinic.objects.create(name=name, time_zone=zone, emergency_number="112")
        for name, zone in (("Large", "Pacific/Kiritimati"), ("Small", "Pacific/Pago_Pago"))
    )
    staff = [
        accounts.add_staff(user=User(username=name), clinics=clinics, by=None)
        for name, clinics in (("one", [large]), ("two", [large, small]), ("idle", [large]))
    ]
    for user in staff:
        accounts.set_password(user=user, password=PASSWORD)
    originals = _originals(chance, staff[0])
    for batch in range(1, PATIENTS // ORIGINALS):
        _copy(originals, small if batch % 10 == 0 else large, batch, chance)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # as the server would in time
    print(f"{Patient.objects.count():,} patients and {Assessment.objects.count():,} assessments")
    print(f"{Patient.objects.filter(places.READY).count():,} have something to do")


def _originals(chance, nurse):
    scoring.prepare()
    people = [MadeUpPerson(chance, round(chance.triangular(19, 86, 50)), {}) for _ in range(ORIGINALS - 1)]
    visits = [Visit(person, nurse, chance.uniform(1, 3 * 365)) for person in people]
    Visit(MadeUpPerson(chance, *STORIES[0][:2]), nurse, 0.1).add({"pulse_bpm": "110"})
    scoring.drain()
    for visit in visits:
        if chance.random() < 0.7:  # so the list of things to do is long
            visit.follow_up()
    missing = ORIGINALS * ASSESSMENTS_EACH - Assessment.objects.count()
    for number in range(missing):
        visit = visits[number % len(visits)]
        visit.at = min(visit.at + timedelta(days=1), timezone.now())
        visit.add({"pulse_bpm": str(chance.randint(55, 95))})
    scoring.drain()
    return [
        (patient, list(patient.assessments.select_related("result")), list(patient.entries.all()))
        for patient in Patient.objects.all()
    ]


def _another(original, **changes):
    row = copy(original)
    vars(row).update(id=uuid.uuid4(), **changes)
    row._state.fields_cache = {}
    return row


@transaction.atomic
def _copy(originals, clinic, batch, chance):
    rows = {Patient: [], Assessment: [], Result: [], Entry: []}
    for number, (original, assessments, entries) in enumerate(originals):
        patient = _another(
            original,
            clinic_id=clinic.pk,
            name=f"{chance.choice(FIRST_NAMES)} {chance.choice(SURNAMES)}",
            phone=f"555 {chance.randrange(10**7):07}",
            record_number=f"R{batch * ORIGINALS + number}",
            date_of_birth=original.date_of_birth - timedelta(days=chance.randrange(365)),
            priority=original.priority + chance.randrange(1000),
        )
        patient.search_text, patient.name_key = search.text(patient), search.name_key(patient.name)
        later = timedelta(days=chance.randrange(30))
        if date.min < patient.wait_until < date.max:
            patient.wait_until, patient.due = patient.wait_until + later, patient.due + later
        now = places.standing(clinic.today(), *(getattr(patient, name) for name in patients.DECIDING))
        patient.place = now.tier * places.PER_TIER + patient.priority
        patient.is_overdue, patient.place_until = now.overdue, now.until
        rows[Patient].append(patient)
        for one in assessments:
            rows[Assessment].append(_another(one, patient_id=patient.pk, request_key=uuid.uuid4().hex))
            rows[Result].append(_another(one.result, assessment_id=rows[Assessment][-1].pk))
        rows[Entry] += [_another(entry, patient_id=patient.pk) for entry in entries]
    for table, some in rows.items():
        table.objects.bulk_create(some)
