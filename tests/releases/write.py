"""Writes this release's folder: `python -m tests.releases.write`. Everyone in it, and every secret, is made up."""

# ruff: noqa: E402
import gzip
import hashlib
import json
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from allauth.mfa.totp.internal.auth import TOTP
from django.conf import global_settings
from django.test import Client, override_settings
from django.utils import timezone

from diabetesapp import database
from diabetesapp.backups import archive, sqlite, tables
from predictor.actions import accounts, corrections, follow_up, imports, links, merging, uploads
from predictor.actions.personal_links import links_for
from predictor.exchange.patient_list import Choices
from predictor.management import demo_clinic
from predictor.ml.loading import load
from predictor.models import Assessment, Clinic, Duplicate, Import, Patient, TrainedModel, User
from predictor.tasks import scoring, training
from tests.every_table import AWKWARD, TOTP_SECRET
from tests.installations import Installation
from tests.people import AT_RISK, WELL, labelled_csv
from tests.predictions import predict
from tests.service import PASSWORD

PATIENTS = 16
LIST = """name,date_of_birth,sex,height_cm,weight_kg,hba1c_percent
Ines Imported,1961-04-17,female,160,82,6.1
Rex Rejected,1970-05-23,male,17000,80,
"""
ASKED = [WELL, AT_RISK, AT_RISK | {"hba1c_percent": "8.4", "systolic_mmhg": "150"}]


def live_a_little(model_file):
    scoring.prepare()
    with mock.patch.object(demo_clinic, "PATIENTS", PATIENTS):
        visits = demo_clinic.create()
    scoring.drain()
    nurse, pair = User.objects.get(username="nurse"), Duplicate.objects.earliest("created_at")
    for visit in visits:
        visit.follow_up()
    merging.merge(keep=pair.earlier, other=pair.later, by=nurse)
    follow_up.add_note(patient=visits[1].patient, text=AWKWARD, by=nurse)
    corrections.mark_in_error(assessment=visits[2].patient.assessments.latest("number"), by=nurse)
    links.create(assessment=visits[3].patient.assessments.latest("number"), by=nurse)
    list(links_for(people=[visits[3].patient.pk], by=nurse))
    clinic, chunks = Clinic.objects.get(), [LIST.encode()]
    imports.receive(name="list.csv", chunks=chunks, clinic=clinic, choices=Choices(), confirmed=True, by=nurse)
    uploads.receive(name=model_file.name, chunks=[model_file.read_bytes()], by=User.objects.get(username="admin"))
    training.drain()
    scoring.drain()
    scoring.explain_a_few()
    TrainedModel.objects.exclude(questionnaire="screening").delete()  # to keep the files small
    with override_settings(PASSWORD_HASHERS=global_settings.PASSWORD_HASHERS):
        accounts.set_password(user=nurse, password=PASSWORD)
    TOTP.activate(nurse, TOTP_SECRET)
    return accounts.issue_token(user=nurse)


def observe(token, model_file):
    api = Client(headers={"Authorization": f"Token {token}", "Host": "localhost"})
    paths = ["clinics/", "worklist/"]
    for name, table in (("patients", Patient), ("assessments", Assessment), ("imports", Import)):
        paths += [f"{name}/{key}/" for key in table.objects.order_by("created_at").values_list("pk", flat=True)]
    answers = {path: api.get(f"/api/v1/{path}") for path in paths}
    assert {answer.status_code for answer in answers.values()} == {200}
    charted = Assessment.objects.exclude(result__chart="").values_list("pk", "result__chart")
    predictions = predict(load(model_file.read_bytes()), *ASKED)
    return {
        "at": timezone.now().isoformat(),
        "nurse": {"password": PASSWORD, "token": token, "totp_secret": TOTP_SECRET},
        "api": {path: answer.json() for path, answer in answers.items()},
        "charts": {str(key): hashlib.sha256(chart.encode()).hexdigest() for key, chart in charted},
        "rows": {name: count for name, count in tables.counts().items() if name.startswith("predictor_")},
        "predictions": [
            {"answers": typed, "p_diabetes": one.p_diabetes, "severity": one.grade and one.grade.severity}
            for typed, one in zip(ASKED, predictions, strict=True)
        ],
    }


def write(folder, work):
    clinic, model_file = Installation(work / "home"), folder / "model.safetensors"
    (work / "people.csv").write_text(labelled_csv(400, seed=1))
    clinic.run("train", "--data", work / "people.csv", "--out", model_file)
    with clinic.entered():
        database.migrate()
        expected = observe(live_a_little(model_file), model_file) | {"secret_key": clinic.key}
        sqlite.copy_to(work / "copy")
    (folder / "database.sqlite3.gz").write_bytes(gzip.compress((work / "copy").read_bytes(), mtime=0))
    clinic.run("backup", folder / "backup.zip")
    (folder / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    release = Path(__file__).with_name(archive.product_version())
    if release.exists():
        sys.exit(f"{release} exists. A release's files are never changed, so raise the version first.")
    release.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        write(release, Path(scratch))
