"""A small made-up clinic with a row in every table, and with the values that a careless copy would change."""

import uuid
from datetime import UTC, date, datetime

from allauth.account.models import EmailAddress, EmailConfirmation
from allauth.mfa.models import Authenticator
from django.contrib.auth.models import Group, Permission
from django.contrib.sessions.backends.db import SessionStore
from django.core.cache import cache
from django.utils import timezone

from diabetesapp import sealing
from predictor import installed
from predictor.actions import accounts, follow_up, links, merging, personal_links, trained_models
from predictor.actions.assessments import Request, submit
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.ml.model_file import read_metadata
from predictor.models import (
    Allowance,
    Assessment,
    Clinic,
    Comparison,
    Import,
    Patient,
    Status,
    TrainedModel,
    TrainingRun,
    Upload,
    User,
    Worker,
)
from tests.people import AT_RISK, WELL, answers

AWKWARD = 'Zoë O\'Brien-Łukasz 李 🙂 "quoted", back\\slash \\N\ttab\nnew line\r%s'
EVERY_BYTE = bytes(range(256))
TOTP_SECRET, SEED, OLD_CODE = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP", "a seed", "12345678"


def add_patient(name, typed=WELL, **details):
    patient = Patient(clinic=Clinic.objects.get(), name=name, **details)
    request = Request(Assessment.Source.PHONE, uuid.uuid4().hex)
    return submit(patient=patient, answers=answers(typed), request=request)


def fill():
    nurse = _staff()
    for name in QUESTIONNAIRES:
        content = installed.shipped(name).read_bytes()
        trained_models.store(content=content, metadata=read_metadata(content), shipped=True)
    _patients(nurse)
    _jobs(nurse)
    SessionStore().create()
    cache.set("cached", "a cached value")
    Allowance.objects.create(key="a sender", used=1, until=timezone.now())
    Worker.objects.create(queue="scoring", machine="a machine", process=1)


def _staff():
    clinic = Clinic(name="Hill Clinic", time_zone="America/Chicago", emergency_number="911")
    clinic.consent_text, clinic.opening_hours = {"es": AWKWARD}, [[0, "08:00", "17:00"]]
    nurse = User(username="nurse", last_login=datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC))  # on the second
    accounts.set_up(administrator=nurse, clinic=clinic)
    accounts.issue_token(user=nurse)
    nurse.groups.create(name="A group")
    for permissions in (nurse.user_permissions, Group.objects.get().permissions):
        permissions.add(Permission.objects.first())
    EmailConfirmation.create(EmailAddress.objects.create(user=nurse, email="nurse@example.org"))
    secret, seed, code = (sealing.seal(text, sealing.SECOND_FACTORS) for text in (TOTP_SECRET, SEED, OLD_CODE))
    Authenticator.objects.create(user=nurse, type="totp", data={"secret": secret})
    codes = {"seed": seed, "used_mask": 0, "migrated_codes": [code]}
    Authenticator.objects.create(user=nurse, type="recovery_codes", data=codes)
    return nurse


def _patients(nurse):
    born = date(1964, 2, 29)
    first, second, _ = (add_patient("Ada Example", AT_RISK, date_of_birth=born) for _ in range(3))
    links.create(assessment=first, by=nurse)
    list(personal_links.links_for(people=[first.patient_id], by=nurse))
    follow_up.add_note(patient=first.patient, text=AWKWARD, by=nurse)
    merging.merge(keep=first.patient, other=second.patient, by=nurse)
    odd = add_patient(AWKWARD).patient_id
    Patient.objects.filter(pk=odd).update(p_diabetes=0.1 + 0.2, chance_before=5e-324, wait_until=date.min, found=False)


def _jobs(nurse):
    done = {"status": Status.DONE, "finished_at": datetime(2026, 1, 2, 3, 4, 5, 120000, tzinfo=UTC)}
    job = Import.objects.create(clinic=Clinic.objects.get(), created_by=nurse, name="list.csv", **done)
    job.parts.create(content=EVERY_BYTE)
    job.rejects.create(line=2, cells=[AWKWARD, ""], problem="", urgency_rank=0)
    Upload.objects.create(name="emptied.csv", content=b"", **done)
    one, other = TrainedModel.objects.all()[:2]
    Comparison.objects.create(candidate=one, against=other, **done)
    curves = [["a stage", [None, True, 1e-7, 0.1 + 0.2, 2**53 + 1]]]
    TrainingRun.objects.create(questionnaire="pima", recipe="cgru", seed=1, requested_by=nurse, curves=curves, **done)
