import os
import uuid
from datetime import date, timedelta
from functools import cache

import hypothesis
import pytest
import time_machine
from django.core.cache import caches
from django.test import Client
from django.utils import timezone

from diabetesapp import languages
from predictor.actions import accounts, follow_up, imports
from predictor.actions.assessments import Request, submit
from predictor.clinical.follow_up import Contact
from predictor.clinical.validator import validate
from predictor.exchange.patient_list import Choices
from predictor.models import Assessment, Clinic, Patient, User
from tests.people import DATASETS
from tests.service import Service, Unavailable, postgres_and_redis

hypothesis.settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
languages.compile_all()
LONGEST_FIRST = ("browser", "commands", "ml", "backups", "deploy", "tests", "views")


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run the long tests")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    def waits(item):
        mark = item.get_closest_marker("thorough")
        return mark and all(case in item.name.partition("[")[2] for case in mark.args)

    if not config.getoption("--thorough"):
        config.hook.pytest_deselected(items=list(filter(waits, items)))
        items[:] = [item for item in items if not waits(item)]
    # A process takes a whole file, or all that shares the browser. The long ones go first, so that all end together.
    items.sort(key=lambda item: (*LONGEST_FIRST, folder := item.path.parent.name).index(folder))
    for item in items:
        item.add_marker(pytest.mark.xdist_group("browser" if item.path.parent.name == "browser" else item.path.stem))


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


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    @cache
    def database():
        with Service(tmp_path_factory.mktemp("migrated")) as empty:
            empty.run("shell", "--no-imports", "-c", "from diabetesapp.database import migrate; migrate()")
            return empty.folder / "home/database.sqlite3"

    return database


@pytest.fixture
def service(tmp_path, migrated):
    with Service(tmp_path, DIABETESAPP_DATASETS=str(DATASETS)) as embedded:
        embedded.migrated = migrated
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
def api(nurse):
    caches["rates"].clear()
    return Client(headers={"Authorization": f"Token {accounts.issue_token(user=nurse)}"})


@pytest.fixture
def as_administrator(as_nurse):
    User.objects.update(is_administrator=True)
    return as_nurse


@pytest.fixture
def later(settings):
    """Moves the clock on. Nobody's session ends for it."""
    settings.SESSION_COOKIE_AGE = settings.IDLE_MINUTES = settings.ACCOUNT_REAUTHENTICATION_TIMEOUT = 10**9
    with time_machine.travel(timezone.now()) as clock:
        yield lambda **span: clock.shift(timedelta(**span))


@pytest.fixture
def person(clinic, assess, score):
    """A scored patient with a birth date that fits their age."""

    def person(typed, name="Ada Example", **details):
        born = date(clinic.today().year - int(typed["age_years"]), 1, 1)
        patient = assess(typed, Patient(**{"clinic": clinic, "name": name, "date_of_birth": born} | details)).patient
        score()
        return Patient.objects.get(pk=patient.pk)

    return person


@pytest.fixture
def then(assess, score, nurse):
    """What happens next to a patient: typed values, or a contact's outcome. Gives their step, and updates them."""

    def then(patient, *happenings, **options):
        for happening in happenings:
            patient.refresh_from_db()
            if isinstance(happening, dict):
                assess(happening, patient, **options)
                score()
            elif happening == "diagnose":
                follow_up.diagnose(patient=patient, by=nurse)
                score()
            else:
                follow_up.record(patient=patient, outcome=Contact(happening), by=nurse, **options)
        patient.refresh_from_db()
        return patient.current_step

    return then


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
def score(db, monkeypatch):
    """Does what the scoring worker does, in this process."""
    from predictor.tasks import scoring

    monkeypatch.setattr(scoring, "GATHER_SECONDS", 0)
    scoring.prepare()
    return scoring.drain


@pytest.fixture
def work(db):
    """Does what the training worker does, in this process."""
    from predictor.tasks import training

    return training.drain


@pytest.fixture
def bring(clinic, nurse, work):
    """Imports a file, or with `confirmed=False` previews it. Gives the job."""

    def bring(content, name="list.csv", into=clinic, confirmed=True, **choices):
        chunks = [content if isinstance(content, bytes) else content.encode()]
        job = imports.receive(
            name=name, chunks=chunks, clinic=into, choices=Choices(**choices), confirmed=confirmed, by=nurse
        )
        work()
        job.refresh_from_db()
        return job

    return bring
