"""The pages for importing and exporting."""

import csv
import io
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from python_calamine import CalamineWorkbook

from diabetesapp.sealing import SEARCHES, seal
from predictor.actions.assessments import Request, submit
from predictor.clinical.outcome import COLUMNS
from predictor.clinical.validator import validate
from predictor.forms import files
from predictor.models import Assessment, AuditEntry, Clinic, Import, Patient
from predictor.tasks import scoring
from tests.people import AT_RISK, WELL

LIST = "MRN,Name,Age,Sex,Height (cm),Weight\nA1,<b>Ada</b>,65,F,160,180\nB2,Ben,40,M,1,180\n"


def send(client, content=LIST, **more):
    return client.post("/imports/", {"file": SimpleUploadedFile("list.csv", content.encode()), **more})


def as_drawn(page):
    """What the preview's form would send untouched."""
    selects = re.findall(r'<select[^>]*name="(\w+)".*?>(.*?)</select>', page, re.DOTALL)
    chosen = {name: (re.findall(r'value="(\w*)" selected', options) or [""])[0] for name, options in selects}
    return chosen | {"seen": re.search(r'name="seen" value="([^"]+)"', page)[1], "measured_on": ""}


def test_a_file_is_asked_about_previewed_and_only_then_stored(as_nurse, work):
    url = send(as_nurse).url
    assert "Waiting for the worker" in as_nurse.get(url).text
    work()
    page = as_nurse.get(url).text
    assert ("What does “Weight” hold" in page, 'name="start"' in page, "<b>Ada" in page) == (True, False, False)
    as_nurse.post(url, as_drawn(page) | {"column_5": "weight_kg", "check": ""})
    work()
    stale, page = page, as_nurse.get(url).text
    assert "Import 1 row<" in page
    assert "1 is too low for cm" in page

    for unseen in (as_drawn(stale), as_drawn(page) | {"column_5": "weight_lb"}):
        as_nurse.post(url, unseen | {"start": ""})
        work()
        assert not Patient.objects.exists()
    pressed = as_drawn(as_nurse.get(url).text) | {"start": ""}
    for _ in range(2):
        as_nurse.post(url, pressed)
        work()
    assert Assessment.objects.get().answers["weight_kg"].unit == "lb"
    assert "Imported" in as_nurse.get(url).text
    assert "B2,Ben,40,M,1,180" in as_nurse.get(f"{url}rejected.csv").getvalue().decode()


def test_an_upload_needs_a_file_within_the_limit_and_one_of_your_clinics(as_nurse, nurse, monkeypatch):
    other = Clinic.objects.create(name="Vale", time_zone="UTC", emergency_number="112")
    assert send(as_nurse, clinic=other.pk).status_code == 404
    assert "empty" in send(as_nurse, "").text
    nurse.clinics.add(other)
    assert "which of your clinics" in send(as_nurse).text
    monkeypatch.setattr(files, "MOST_BYTES", 10)
    assert "over the limit" in send(as_nurse, clinic=other.pk).text
    assert not Import.objects.exists()


def test_the_template_is_in_the_clinics_units_and_imports_with_no_question(as_nurse, clinic, bring):
    Clinic.objects.update(body_units="stones", lab_units="molar")
    header = as_nurse.get(f"/imports/{clinic.pk}/template.csv").getvalue().decode("utf-8-sig")
    workbook = CalamineWorkbook.from_filelike(
        io.BytesIO(as_nurse.get(f"/imports/{clinic.pk}/template.xlsx").getvalue())
    )
    assert workbook.get_sheet_by_index(0, load_merged_cells=False).to_python() == [header.strip().split(",")]
    assert "hba1c_mmol_mol" in header
    job = bring(header + "007,Ada,1961-04-23,,,,female,5 ft 4,12 st 3")
    assert (job.new_patients, all(column["holds"] for column in job.columns)) == (1, True)


@pytest.fixture
def varied(clinic, nurse, person, then, later):
    """People whose records hold everything that an export could drop."""
    old = clinic.today() - timedelta(days=300)
    details = {"phone": "+44 20 7946 0000", "email": "a@example.org", "record_number": "007", "language": "es"}
    first = person(AT_RISK | {"weight_kg": "١٠٤,٥"}, '=Zoë "Z" <b>O\'Neil|', opted_out=True, **details)
    then(first, {"hba1c_mmol_mol": "49"}, measured_on=old)
    then(first, {"fasting_glucose_mmol_l": "7.0", "creatinine_mg_dl": "1.200"})
    then(first, {"random_glucose_mg_dl": "150", "finger_prick": "yes"})
    imperial = {"age_years": "45", "sex": "female", "height_ft_in": "5 ft 4", "weight_st_lb": "12 st 3.5"}
    then(person(imperial, "'=Quoted"), {"hba1c_percent": "5.0", "hba1c_unreliable": "yes"}, {"hba1c_unreliable": "no"})
    then(person(WELL, "Ann Undated", date_of_birth=None), {"hba1c_percent": "7.1"}, "diagnose")
    low = validate({"random_glucose_mg_dl": "35"}, today=clinic.today(), confirmed=["random_glucose_mg_dl"]).answers
    submit(patient=person(WELL, "Low Sugar"), answers=low, request=Request(Assessment.Source.STAFF, "low", nurse))
    then(person(WELL, "Moved Away"), "moved")
    later(hours=1)


def export(client, query="", kind="csv", **choices):
    return client.post(f"/export/?{query}", {"kind": kind, **choices}).getvalue()


def rows_of(content, leave_out=()):
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    return [{name: cell for name, cell in row.items() if cell and name not in leave_out} for row in rows]


def ages_left_to_birth_dates(rows):
    """An import works out the age for every row that has a birth date."""
    return [row | {"age_years": "", "age_date": ""} if "date_of_birth" in row else row for row in rows]


@pytest.mark.parametrize("history", [{}, {"history": "on"}])
@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_an_export_imports_into_another_clinic_with_nothing_lost(varied, as_nurse, nurse, clinic, bring, kind, history):
    other = Clinic.objects.create(name="Vale", time_zone=clinic.time_zone, emergency_number="112")
    nurse.clinics.add(other)
    for query in ("", f"&s={seal('moved', SEARCHES)}"):
        content = export(as_nurse, f"clinic={clinic.pk}{query}", kind, identifying="on", **history)
        first, *repeats = (bring(content, f"a.{kind}", into) for into in (other, other, clinic))
        assert (first.new_patients, first.rejected, first.unchanged) == (1 if query else 4, 0, 0)
        assert [job.unchanged for job in repeats] == [first.rows] * 2
        scoring.explain_a_few()
        # Old rows are stored last, so the results along the way can differ.
        left_out = (*NOT_CARRIED, *COLUMNS) if history else NOT_CARRIED
        before, after = (
            rows_of(export(as_nurse, f"clinic={one.pk}{query}", identifying="on", **history), left_out)
            for one in (clinic, other)
        )
        if kind == "xlsx":
            after, before = same_numbers(after), same_numbers(before)
        assert in_order(ages_left_to_birth_dates(after)) == in_order(ages_left_to_birth_dates(before))


NOT_CARRIED = ("id", "clinic", "step", "step_urgency", "due")


def in_order(rows):
    return sorted(rows, key=lambda row: str(sorted(row.items())))


def same_numbers(rows):
    """A workbook holds 7.0 as 7."""
    return [
        {name: float(c) if re.fullmatch(r"\d+\.?\d*", c) and name != "record_number" else c for name, c in row.items()}
        for row in rows
    ]


def test_an_export_is_filtered_audited_and_names_nobody_unless_asked(varied, as_nurse, nurse, bring):
    assert "<b>4 people</b>" in as_nurse.get("/export/").text
    content = export(as_nurse, "band=high")
    zoe = Patient.objects.get(record_number="007")
    assert [row["id"] for row in rows_of(content)] == [str(zoe.pk)]
    assert not [
        text for text in ("Zoë", ",007,", "7946", "example.org", str(zoe.date_of_birth)) if text in content.decode()
    ]
    trail = AuditEntry.objects.filter(action__startswith="exported", user_id=nurse.pk)
    assert set(trail.values_list("subject_id", flat=True)) == {zoe.pk, zoe.clinic_id}
    assert bring(content).unchanged == 1
    (named,) = rows_of(export(as_nurse, "band=high", identifying="on"))
    assert (named["name"][:3], named["phone"][:3], named["weight_kg"]) == ("'=Z", "'+4", "104.5")
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(export(as_nurse, "band=high", "xlsx", identifying="on")))
    assert sheet.get_sheet_by_index(0, load_merged_cells=False).to_python()[1][:3] == [
        "007",
        zoe.name,
        zoe.date_of_birth,
    ]


def test_a_token_is_shown_once_stored_hashed_and_revoked(as_nurse, client, nurse):
    pressed = {"key": re.search(r'name="key" value="(\w+)"', as_nurse.get("/tokens/").text)[1]}
    token = re.search(r'id="token">(\w+)', as_nurse.post("/tokens/", pressed).text)[1]
    assert token not in as_nurse.post("/tokens/", pressed).text
    stored = nurse.auth_token_set.values().get()
    assert token not in str(stored)
    assert client.get("/api/v1/token/", headers={"Authorization": f"Token {token}"}).json()["username"] == "nurse"
    as_nurse.post("/tokens/", {"revoke": stored["token_key"]})
    assert client.get("/api/v1/token/", headers={"Authorization": f"Token {token}"}).status_code == 401
