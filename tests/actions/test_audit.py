from importlib import import_module
from types import SimpleNamespace

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from predictor.actions import exports, follow_up, links
from predictor.actions.audit import audit
from predictor.models import AuditEntry, Patient
from predictor.models.audit import Unalterable, kind_of
from predictor.models.worklist import Worklist
from tests.people import WELL

LIST = "name,record_number,age_years,sex,height_cm,weight_kg,opted_out\nBo Other,R1,50,m,180,90,yes"


@pytest.fixture
def busy(assess, nurse, clinic, bring):
    """Entries about patients, assessments, notes and links, by every way of writing one."""
    assessment = assess(WELL)
    follow_up.add_note(patient=assessment.patient, text="A note", by=nurse)
    audit(nurse, "opened a link", links.create(assessment=assessment, by=nurse))
    bring(LIST)
    list(exports.worklist(listed=Worklist(nurse, [clinic]), kind="csv", identifying=False, history=False))


def test_every_entry_about_part_of_a_record_names_its_patient(busy):
    ada, bo = Patient.objects.order_by("name")
    exported = "exported a patient, without identifying columns"
    assert {(one.patient_id, one.action, one.kind) for one in AuditEntry.objects.exclude(patient_id=None)} == {
        (ada.pk, "submitted an assessment", "changed"),
        (ada.pk, "added a note", "changed"), (ada.pk, "made a result link", "changed"),
        (ada.pk, "opened a link", "viewed"), (ada.pk, exported, "exported"), (bo.pk, exported, "exported"),
        (bo.pk, "imported an assessment", "changed"), (bo.pk, "imported a patient's details", "changed"),
    }  # fmt: skip
    assert not AuditEntry.objects.filter(subject_type__endswith="Link").exists()


def test_an_upgrade_gives_earlier_entries_their_patient_and_kind(busy):
    before = list(AuditEntry.objects.order_by("pk").values())
    apps = MigrationLoader(None).project_state(("predictor", "0006_operations")).apps
    apps.get_model("predictor", "AuditEntry").objects.update(patient_id=None, kind="changed")
    import_module("predictor.migrations.0006_operations").fill_in_the_trail(
        apps, SimpleNamespace(connection=connection)
    )
    assert list(AuditEntry.objects.order_by("pk").values()) == before


def test_no_entry_can_be_changed_or_deleted(nurse):
    entry, every = AuditEntry.objects.get(), AuditEntry.objects
    entry.action = "did nothing"
    forged = AuditEntry(pk=entry.pk, action="did nothing", subject_id=nurse.pk)
    for attempt in (entry.save, forged.save, entry.delete, every.all().delete, lambda: every.update(user_id=None)):
        with pytest.raises(Unalterable):
            attempt()
    assert every.get().action == "added a member of staff"


def test_any_action_has_a_sensible_kind():
    kinds = {
        "signed in": "sign-in", "failed to sign in": "sign-in", "set a password": "sign-in",
        "removed a second factor": "sign-in", "assigned a patient": "changed", "made a backup": "exported",
        "restored a backup": "changed", "retried a job": "changed", "opened a referral": "viewed",
        "downloaded an import's rejected rows": "exported", "erased a patient": "erased", "did a new thing": "changed",
        "was refused a page": "sign-in",
    }  # fmt: skip
    assert {action: kind_of(action) for action in kinds} == kinds
