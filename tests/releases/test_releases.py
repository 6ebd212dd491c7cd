"""What each release stored opens, whole, in this one. `write.py` makes a release's folder."""

import gzip
import hashlib
import html
import json
from datetime import datetime
from pathlib import Path

import pytest
import time_machine
from allauth.mfa.models import Authenticator
from allauth.mfa.utils import decrypt
from django.conf import global_settings
from django.test import Client

from diabetesapp import database
from diabetesapp.backups import archive, tables
from predictor.actions import patients
from predictor.ml.loading import load
from predictor.models import Patient, Result, TrainedModel, User
from tests.installations import installation
from tests.predictions import predict

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def expected_of(release):
    return json.loads((release / "expected.json").read_text())


def as_far_as(then, now):
    """`now` without the keys that later releases added."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now, strict=True))
    return now


def test_this_version_has_its_folder():
    assert archive.product_version() in [folder.name for folder in RELEASES]


@each_release
def test_its_model_file_gives_the_same_predictions(release):
    model = load((release / "model.safetensors").read_bytes())
    for then in expected_of(release)["predictions"]:
        (now,) = predict(model, then["answers"])
        assert now.p_diabetes == pytest.approx(then["p_diabetes"], abs=2e-5)
        assert (now.grade and now.grade.severity) == then["severity"]


@each_release
@pytest.mark.parametrize(("way", "kind"), [("upgraded", "sqlite"), ("restored", "sqlite"), ("restored", "postgres")])
def test_its_clinic_opens_whole(release, way, kind, tmp_path, settings, django_db_blocker):
    expected = expected_of(release)
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    then = time_machine.travel(datetime.fromisoformat(expected["at"]))
    with django_db_blocker.unblock(), installation(kind, tmp_path) as clinic, then:
        if way == "upgraded":
            clinic.key = expected["secret_key"]
            clinic.file.write_bytes(gzip.decompress((release / "database.sqlite3.gz").read_bytes()))
        else:
            clinic.run("restore", release / "backup.zip")
        with clinic.entered():
            database.migrate()
            patients.refresh_after_upgrade()
            check(expected)


def check(expected):
    counts = tables.counts()
    assert {table: count for table, count in expected["rows"].items() if counts[table] < count} == {}
    api = Client(headers={"Authorization": f"Token {expected['nurse']['token']}"})
    for path, answer in expected["api"].items():
        assert as_far_as(answer, api.get(f"/api/v1/{path}").json()) == answer, path
    for key, digest in expected["charts"].items():
        assert hashlib.sha256(Result.objects.get(assessment=key).chart.encode()).hexdigest() == digest
    assert all(
        model.runs and load(bytes(model.file)) for model in TrainedModel.objects.filter(questionnaire="screening")
    )

    nurse, browser = User.objects.get(username="nurse"), Client()
    assert nurse.check_password(expected["nurse"]["password"])
    assert decrypt(Authenticator.objects.get(user=nurse).data["secret"]) == expected["nurse"]["totp_secret"]
    browser.force_login(nurse)
    for patient in Patient.objects.filter(merged_into=None):
        assert patient.name in html.unescape(browser.get(f"/patients/{patient.pk}/").text)
