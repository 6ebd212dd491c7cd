import html
import re
from datetime import UTC, datetime

import pytest
import time_machine
from django.urls import reverse

from predictor.actions import erasure, merging
from predictor.actions.audit import audit, audit_each
from predictor.models import AuditEntry, Clinic, Patient
from predictor.views import audit as page
from tests.people import AT_RISK, WELL


@pytest.fixture
def found(as_administrator):
    def found(**asked):
        rows = as_administrator.get(reverse("audit"), asked).context["rows"]
        return [(who, entry.action, subject.words) for entry, who, subject in rows]

    return found


def test_the_trail_is_searched_by_who_kind_patient_and_the_clinics_own_days(found, assess, nurse):
    ada, twin, bo = (assess(WELL, name=name).patient for name in ("Ada Example", "Ada Exampel", "Bo Other"))
    with time_machine.travel(datetime(2026, 1, 2, 5, tzinfo=UTC)):  # 23:00 on the first in Chicago
        audit(nurse, "viewed a patient", twin)
        audit(None, "opened a link", bo)
    merging.merge(keep=ada, other=twin, by=nurse)
    first = {"since": "2026-01-01", "until": "2026-01-01"}
    seen, opened = ("nurse", "viewed a patient", "Ada Exampel"), ("", "opened a link", "Bo Other")
    assert found(patient=ada.pk, kind="viewed") == [seen]
    assert found(**first) == [opened, seen]
    assert (found(who=nurse.pk, **first), found(who="nobody", **first)) == ([seen], [opened])
    assert found(since="2026-01-02", until="2026-01-02") == found(kind="erased") == []
    assert {words for _, _, words in found(patient=twin.pk)} == {"Ada Example", "Ada Exampel"}


def test_it_names_only_patients_of_the_administrators_clinics_and_never_the_erased(as_administrator, assess, nurse):
    vale = Clinic.objects.create(name="Vale", time_zone="UTC", emergency_number="112")
    _, gone = (assess(WELL, name=name).patient for name in ("Ada Example", "Bo Gone"))
    away = assess(WELL, Patient(clinic=vale, name="Cy Away")).patient
    erasure.erase(patient=gone, by=nurse)
    shown = "".join(as_administrator.get(reverse("audit"), {"patient": pk}).text for pk in ("", gone.pk, away.pk))
    assert ("Ada Example" in shown, "Bo Gone" in shown, "Cy Away" in shown) == (True, False, False)
    assert f"Erased patient {gone.pk.hex[:8]}" in shown
    assert f"Patient {away.pk.hex[:8]} of Vale" in shown


def test_paging_gives_each_entry_once_even_if_many_share_a_moment(as_administrator, nurse, monkeypatch):
    monkeypatch.setattr(page, "PAGE", 3)
    with time_machine.travel(datetime(2026, 1, 1, tzinfo=UTC), tick=False):
        audit_each(nurse, "signed in", [nurse] * 7)
    audit(nurse, "signed in", nurse)
    shown, seen = as_administrator.get(reverse("audit"), {"kind": "sign-in"}), []
    while seen.extend(row[0].pk for row in shown.context["rows"]) or 'id="next"' in shown.text:
        following = re.search(r'id="next"[^>]* href="([^"]+)"', shown.text)[1]
        shown = as_administrator.get(reverse("audit") + html.unescape(following))
    assert seen == list(AuditEntry.objects.filter(kind="sign-in").order_by("-at", "-pk").values_list("pk", flat=True))


def test_a_broken_address_is_explained(as_administrator):
    wrong = [
        {"who": "x"}, {"kind": "x"}, {"patient": "x"}, {"after": "9" * 30}, {"until": "9999-12-31"}, {"since": "x"},
        {"since": "2026-02-01", "until": "2026-01-01"},
    ]  # fmt: skip
    answers = [as_administrator.get(reverse("audit"), asked) for asked in wrong]
    assert {(answer.status_code, 'role="alert"' in answer.text) for answer in answers} == {(400, True)}


def test_a_clinician_cannot_open_it(as_nurse):
    assert as_nurse.get(reverse("audit")).status_code == 403


def test_every_list_records_whom_it_showed(as_nurse, api, person, nurse):
    ada, twin = person(AT_RISK), person(AT_RISK)
    merge = reverse("find_to_merge", args=[ada.pk])
    pages = ["/", "/duplicates/", "/programme/planner/", reverse("patient", args=[ada.pk])]
    pages += [as_nurse.post(address, {"q": "ada"}).url for address in ("/", merge)]
    calls = [f"/api/v1/{call}" for call in ("worklist/", "worklist/?q=ada", "patients/", "assessments/")]
    for address in pages + calls:
        last = AuditEntry.objects.latest("pk").pk
        (api if address in calls else as_nurse).get(address)
        new = AuditEntry.objects.filter(pk__gt=last, user_id=nurse.pk, kind="viewed")
        assert {one.patient_id for one in new} - {None} == {ada.pk, twin.pk}, address
        assert new.filter(action="searched for a patient").exists() == ("?" in address), address


def test_an_open_worklist_records_only_those_who_newly_appear(as_nurse, assess):
    assess(WELL)
    poll = {"List-Version": as_nurse.get("/").context["version"]}
    assert as_nurse.get("/", headers=poll).status_code == 204
    assess(WELL, name="Bo Other")
    assert [as_nurse.get("/", headers=poll).status_code for _ in range(2)] == [200, 200]
    listed = AuditEntry.objects.filter(kind="viewed").values_list("patient_id", flat=True)
    assert sorted(listed) == sorted(Patient.objects.values_list("pk", flat=True))
