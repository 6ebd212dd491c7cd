"""A database from before migration 0003 opens whole."""

import json

from predictor.clinical.findings import judge
from predictor.clinical.outcome import Outcome
from tests.people import WELL, answers

FILL = """
import json
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
old = MigrationExecutor(connection).loader.project_state(("predictor", "0002_research_forms")).apps.get_model
values, numbers = json.loads({stored!r})
clinic = old("predictor.Clinic").objects.create(name="Hill", time_zone="UTC", emergency_number="112")
for name, acknowledged in (("José García", 1), ("jose garcia", 0)):
    patient = clinic.patients.create(name=name, date_of_birth="1998-01-01", acknowledged_through=acknowledged)
    assessment = patient.assessments.create(
        number=1, questionnaire="screening", entered=values, held=values, alert_rank=4, request_key=name
    )
    old("predictor.Result").objects.create(assessment=assessment, numbers=numbers, status="done")
"""
READ = """
from predictor.models import Duplicate, Patient
print([(p.name, str(p.alert), str(p.urgency)) for p in Patient.objects.matching("garcia").order_by("-place")])
print(Duplicate.objects.count())
"""


def test_alerts_steps_and_duplicates_are_right_after_an_upgrade(either_service):
    service, typed = either_service, answers(WELL, very_unwell="yes")
    values = {name: value | {"at": "2026-06-15T12:00:00+00:00"} for name, value in typed.to_json().items()}
    stored = json.dumps([values, Outcome(judge(typed)).to_json()])
    for command in (["migrate", "predictor", "0002"], ["shell", "--no-imports", "-c", FILL.format(stored=stored)]):
        assert service.run(*command).stderr == ""
    service.start("web", "--bind", service.port)
    assert service.run("shell", "--no-imports", "-c", READ).stdout.splitlines() == [
        "[('jose garcia', 'emergency', 'emergency'), ('José García', 'None', 'emergency')]",
        "1",
    ]
