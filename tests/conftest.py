import os
import uuid

import hypothesis
import pytest
from django.test import Client

from diabetesapp import languages
from predictor.actions import accounts
from predictor.actions.assessments import Request, submit
from predictor.clinical.validator import validate
from predictor.models import Assessment, Clinic, Patient, User
from tests.people import DATASETS
from tests.service import Service, Unavailable, postgres_and_redis

hypothesis.settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
languages.compile_all()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TESTS_MUST_NOT_SKIP"):
        report.outcome, report.longrepr = "failed", f"Skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def datasets():
    if not all((DATASETS / name).exists() for name in ("nhanes", "brfss_2015_5050.csv.gz", "pima.csv", "lmch.csv")):
        pytest.skip("needs the public data: run `./run datasets` and set DIABETESAPP_DATASETS to its folder")
    return DATASETS


@pytest.fixture(scope="session")
def shipped():
    from predictor.ml.model import SHIPPED, Model

    return Model.from_bytes(SHIPPED.read_bytes())


@pytest.fixture
def service(tmp_path):
    with Service(tmp_path, DIABETESAPP_DATASETS=str(DATASETS)) as embedded:
        yield embedded


@pytest.fixture(params=["embedded", "postgres and redis"])
def either_service(request, service):
    if request.param == "embedded":
        yield service
        return
    try:
        with postgres_and_redis() as settings, service:
            service.environment |= settings
            yield service
    except Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture
def clinic(db):
    return Clinic.objects.create(name="Hill Clinic", time_zone="America/Chicago", emergency_number="911")


@pytest.fixture
def nurse(clinic):
    return accounts.add_staff(user=User(username="nurse"), clinics=[clinic], by=None)


@pytest.fixture
def as_nurse(nurse):
    client = Client()
    client.force_login(nurse)
    return client


@pytest.fixture
def assess(clinic, nurse):
    """Stores typed answers for a new patient, or for the one given."""

    def assess(typed, patient=None, name="Ada Example", **options):
        patient = patient or Patient(clinic=clinic, name=name)
        checked = validate(typed, today=clinic.today(), held=patient.history(clinic.now()).held())
        assert not checked.problems
        request = Request(Assessment.Source.STAFF, uuid.uuid4().hex, nurse)
        return submit(patient=patient, answers=checked.answers, request=request, **options)

    return assess


@pytest.fixture
def score(db):
    """Does what the scoring worker does, in this process."""
    from predictor.tasks import scoring

    scoring.prepare()
    return scoring.drain
