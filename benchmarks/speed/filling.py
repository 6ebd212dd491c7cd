"""Fills the running service's clinic, from `./run shell`.

200 made-up people go through the real actions and the real worker. The rest are their copies, with other names,
numbers, birth dates, heights, weights and places on the list. A second clinic has a tenth as many.
"""

import random
import uuid
from collections import defaultdict
from copy import copy
from datetime import timedelta

from django.db import connection, transaction

from predictor.actions import accounts, patients
from predictor.actions.casenotes import Casenotes
from predictor.management.demo_clinic import Visit
from predictor.management.made_up import MadeUpPerson
from predictor.models import Assessment, AuditEntry, Clinic, Duplicate, Entry, Patient, Result, User
from predictor.models.bulk import Rows
from tests.service import PASSWORD, wait_for

from ..people import a_name

ORIGINALS = 200
CASE_EVERY = 7  # so that 2,000 patients have enough cases for every depth of retraining
PAIRS = 2  # of likely duplicates, among each 200


def fill(size, seed):
    random.seed(seed)
    main = Clinic.objects.get()
    # For much of the day it has another date, which is the harder case for someone who works in both.
    other = Clinic.objects.create(name="Other", time_zone="Pacific/Kiritimati", emergency_number="112")
    staff = {"nurse": [main], "both": [main, other], "idle": [main]}
    nurse, both, _ = (accounts.add_staff(user=User(username=name), clinics=staff[name], by=None) for name in staff)
    accounts.set_password(user=both, password=PASSWORD)
    originals = _originals(nurse)
    for clinic, first, last in ((main, ORIGINALS, size), (other, 0, size // 10)):
        for start in range(first, last, ORIGINALS):
            _copy(originals[: last - start], clinic, start)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # as the server would in time
    print(", ".join(f"{table.objects.count():,}" for table in (Patient, Assessment, AuditEntry)))


def _scored():
    wait_for(lambda: not Result.objects.exclude(status="done").exists(), 300)


def _originals(nurse):
    people = [MadeUpPerson(random, round(random.triangular(22, 86, 50)), {}) for _ in range(ORIGINALS)]
    visits = [Visit(person, nurse, random.uniform(10, 3 * 365)) for person in people]
    _scored()
    for number, visit in enumerate(visits):
        if number % CASE_EVERY == 0:
            visit.at += timedelta(days=7)
            visit.add({"hba1c_percent": f"{random.uniform(6.5, 9):.1f}"})
        if random.random() < 0.7:  # so the list of things to do is long
            visit.follow_up()
    _scored()
    originals = []
    for number, visit in enumerate(visits):
        patient = Patient.objects.get(pk=visit.patient.pk)
        patient.record_number = f"R{number}"
        patients.index(Casenotes(patient))
        patient.save()
        assessments, trail = patient.assessments.select_related("result"), AuditEntry.objects.about([patient.pk])
        originals.append((patient, list(assessments), list(patient.entries.all()), list(trail)))
    return originals


def _another(original, **changes):
    row = copy(original)
    vars(row).update(id=uuid.uuid4(), **changes)
    row._state.fields_cache = {}
    return row


def _resized(answers, less):
    """Training counts people with the same answers as one."""
    amounts = {name: round(answers[name]["amount"] - less[name], 2) for name in less if name in answers}
    return answers | {name: answers[name] | {"typed": str(one), "amount": one} for name, one in amounts.items()}


def _copy(originals, clinic, start):
    rows = defaultdict(list)
    for number, (original, assessments, entries, trail) in enumerate(originals, start):
        higher = random.randrange(1000)
        patient = _another(
            original,
            clinic_id=clinic.pk,
            name=a_name(),
            phone=f"555 {random.randrange(10**7):07}",
            record_number=f"R{number}",
            date_of_birth=original.date_of_birth - timedelta(days=random.randrange(365)),
            priority=original.priority + higher,
            place=original.place + higher,
        )
        patients.index(Casenotes(patient))
        rows[Patient].append(patient)
        less = {name: random.uniform(0, 2) for name in ("height_cm", "weight_kg")}
        for one in assessments:
            answers = {"entered": _resized(one.entered, less), "held": _resized(one.held, less)}
            rows[Assessment].append(_another(one, patient_id=patient.pk, request_key=uuid.uuid4().hex, **answers))
            rows[Result].append(_another(one.result, assessment_id=rows[Assessment][-1].pk))
        rows[Entry] += [_another(entry, patient_id=patient.pk) for entry in entries]
        rows[AuditEntry] += [_another(entry, patient_id=patient.pk, subject_id=patient.pk) for entry in trail]
    pairs = zip(rows[Patient][:PAIRS], rows[Patient][PAIRS:], strict=False)
    rows[Duplicate] = [Duplicate(earlier=earlier, later=later) for earlier, later in pairs]
    prepared = list(map(Rows, rows.values()))
    with transaction.atomic():
        for some in prepared:
            some.write()
