"""The running service, as a clinic's other systems meet it."""

import csv
import io
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil
import pytest

from predictor.clinical.outcome import COLUMNS
from predictor.exchange.fhir import codes
from tests.people import AT_RISK, phone_form
from tests.records import ADA, bundle, measured
from tests.service import wait_for

ROWS = 3000
EXPIRE_LEASES = """
from django.utils import timezone
from predictor.models import Import
Import.objects.update(lease_until=timezone.now())
"""
COUNT = """
from predictor.models import Assessment, Patient
print(Patient.objects.count(), Assessment.objects.count(), Patient.objects.filter(p_diabetes=None).count())
"""


def started(service):
    process = service.start("--port", service.port)
    service.add_clinic()
    return process


def until(service, job, reached):
    return wait_for(lambda: reached(now := service.api(f"imports/{job['id']}/")) and now)


def test_one_person_gets_one_result_by_every_way_in(service, tmp_path):
    started(service)
    born = date(date.today().year - 58, 1, 1)
    answers = {"sex": "female", "height_cm": 163, "weight_lb": 215, "family_diabetes": "yes", "smoking": "former"}
    form = {"born_day": 1, "born_month": 1, "born_year": born.year, "height": 163, "weight": 215, "weight_unit": "lb"}
    urlopen(service.form, urlencode(phone_form(**form, family_diabetes="yes", smoking="former")).encode())
    service.api("assessments/", {"patient": {"name": "Ada", "date_of_birth": str(born)}, "answers": answers})
    # In the file and the bundle, a reading from last month that no longer counts.
    old = date.today() - timedelta(30)
    content = (
        "MRN;DOB;Sex;Height (cm);Weight (lb);Family diabetes;Smoking;Random glucose (mg/dL);Random glucose date\n"
        f"A1;{born:%d %b %Y};F;163;215,0;Y;Former;180;{old}\n"
    )
    job = service.upload(content.encode(), start="true")
    family = measured("", code={"coding": [{"system": codes.FIELD, "code": "family_diabetes"}]}, valueBoolean=True)
    smoking = measured("72166-2", valueCodeableConcept={"coding": [{"system": codes.SNOMED, "code": "8517006"}]})
    body = (
        measured("8302-2", 163, "cm"),
        measured("29463-7", 215, "[lb_av]"),
        measured("2345-7", 180, "mg/dL", str(old)),
    )
    service.api("fhir/", bundle(*body, family, smoking, patient=ADA | {"birthDate": str(born)}))
    (tmp_path / "a.csv").write_text(content)
    (scored,) = csv.DictReader(io.StringIO(service.run("score", tmp_path / "a.csv", "--explain").stdout))
    until(service, job, lambda now: now["status"] == "done" and not now["unexplained"])

    found = {one["source"]: one["result"] | {"id": None} for one in service.api("assessments/")["results"]}
    assert set(found) == {"phone", "api", "import", "fhir"}
    assert all(result == found["phone"] for result in found.values())
    cells = {name: f"{v:.5f}" if isinstance(v := found["phone"][name], float) else str(v or "") for name in COLUMNS}
    assert cells == {name: scored[name] for name in COLUMNS}
    assert scored["reason_1"]


@pytest.mark.thorough("postgres")
def test_an_import_killed_half_way_finishes_after_a_restart_with_each_row_once(either_service):
    service, process = either_service, started(either_service)
    rows = (f"Name {n},{40 + n % 40},female,{1 if n % 100 == 0 else 160},{60 + n % 50}" for n in range(ROWS))
    job = service.upload("\n".join(["name,age,sex,height_cm,weight_kg", *rows]).encode(), start="true")
    until(service, job, lambda now: now["progress"] > 0.3)
    for one in (*psutil.Process(process.pid).children(), process):
        one.kill()
    process.wait()
    stored = int(service.run("shell", "--no-imports", "-c", EXPIRE_LEASES + COUNT).stdout.split()[0])  # 30 s sooner
    assert 0 < stored < ROWS * 0.99
    service.start("--port", service.port)
    job = until(service, job, lambda now: now["status"] == "done")
    assert (job["new_patients"], job["unchanged"], job["rejected"], len(job["problems"])) == (2970, 0, 30, 30)
    assert service.run("shell", "--no-imports", "-c", COUNT).stdout.split() == ["2970", "2970", "0"]


@pytest.mark.thorough("embedded")
def test_schemathesis_finds_no_server_error_and_no_response_outside_the_schema(either_service):
    service, process = either_service, started(either_service)
    assessment = service.assess(AT_RISK | {"very_unwell": "yes"})
    job = service.upload(b"name,age,sex,height_cm,weight_kg\nAda,50,f,1,60")
    known = {
        "assessment_id": assessment["id"],
        "patient_id": assessment["patient"],
        "model_id": assessment["model"],
        "entry_id": service.api(f"patients/{assessment['patient']}/notes/", {"text": "A note"})["id"],
        "import_id": until(service, job, lambda now: now["status"] == "preview")["id"],
        "run_id": (run := service.api("training-runs/", {"questionnaire": "pima"})["id"]),
    }
    service.api(f"training-runs/{run}/cancel/", {})
    settings = "[parameters]\n" + "".join(f'"path.{name}" = "{value}"\n' for name, value in known.items())
    (service.folder / "schemathesis.toml").write_text(settings)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [
        Path(sys.executable).with_name("schemathesis"), "run", f"{service.address}/api/v1/schema/",
        "--header", f"Authorization: Token {service.token}", "--checks", checks, "--phases", "examples,fuzzing",
        "--max-examples", "8", "--seed", "1", "--generation-database", "none", "--suppress-health-check", "all",
        # These would end the token, keep both cores busy, and erase the patient whom the others need.
        "--exclude-operation-id", "revoke_token", "--exclude-operation-id", "start_training_run",
        "--exclude-operation-id", "erase_patient",
    ]  # fmt: skip
    finished = subprocess.run(command, cwd=service.folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout[-6000:] + process.log.read_text()
    assert "Tested: 43" in finished.stdout
    assert "ERROR" not in process.log.read_text()
