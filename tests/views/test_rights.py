"""Exporting all that is held on one person, and erasing it."""

import io
import json
import sqlite3
from contextlib import closing
from datetime import date
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.db import connection, connections
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.test import Client
from django.urls import reverse

from diabetesapp import home
from predictor.actions import (
    accounts,
    corrections,
    erasure,
    follow_up,
    imports,
    merging,
    personal_links,
    training,
    uploads,
)
from predictor.actions.disclosure import WITHHELD
from predictor.exchange.patient_list import Choices
from predictor.models import (
    Assessment,
    AuditEntry,
    Clinic,
    Import,
    ImportPart,
    Patient,
    RejectedRow,
    ResultLink,
    Upload,
    User,
)
from tests.people import AT_RISK, WELL, phone_form

BORN = date(date.today().year - 50, 4, 3)
HERS = ("Quillfeather", "Zenobia", "Maidenname", "555 0199", "zq@example.org", "MRN-7741", "allotment")
HEADER = "name,record_number,date_of_birth,phone,sex,height_cm,weight_kg\n"
SURELY = [f"Zenobia Quillfeather,,{BORN},,f,165,bad1", ",mrn-7741,,,f,165,bad2"]
PERHAPS = [
    '"QUILLFEATHER, Zénobia",,,,f,165,bad3', f"Z Quillfeather,,{BORN},,f,165,bad4", "Zen Q,,,555 0199,f,165,bad5",
    "Zenobia Maidenname,,,,f,165,bad6", "Bo Other,MRN-7741,1950-01-01,,m,180,bad7",
    f"Zenobia Quillfeather,R2,{BORN},,f,165,bad8",
]  # fmt: skip
OTHERS = [f"Cy Stranger,R3,{BORN},555 0100,m,180,bad9"]

# Where each table about patients is in record.json.
EXPORTED = {
    "Patient": "patient", "Assessment": "assessments", "Result": "result", "Entry": "entries",
    "ResultLink": "result_links", "PersonalLink": "personal_links", "Duplicate": "likely_duplicates",
    "RejectedRow": "rejected_rows", "AuditEntry": "audit_trail",
}  # fmt: skip
# The free text of the tables about files. An erasure clears each, unless it holds only the product's own words.
ABOUT_FILES = {
    "Import": {"name", "error", "choices", "columns", "questions", "unclear_dates", "headings", "undated", "sha256"},
    "ImportPart": {"content"},
    "Upload": {"name", "content", "error", "notes", "questionnaire", "dates"},
    "TrainingRun": {"error", "questionnaire", "recipe", "depth", "data", "stage", "curves"},
}
ABOUT_NO_PATIENT = {"Allowance", "Clinic", "Comparison", "Membership", "TrainedModel", "User", "Worker"}


@pytest.fixture
def her(clinic, nurse, person, assess, score, bring):
    """Someone in every table, with a merged record, a correction and an earlier name. Bo Other may be a duplicate."""
    details = {"date_of_birth": BORN, "phone": "555 0199", "email": "zq@example.org", "record_number": "MRN-7741"}
    her = person(AT_RISK | {"age_years": "50", "sex": "female"}, "Zenobia Maidenname", **details)
    renamed = details | {"name": "Zenobia Quillfeather", "language": "en", "opted_out": False}
    corrections.change_details(patient=her, details=renamed, by=nurse)
    Client().post(clinic.form_path, phone_form(name="Zenobia Quillfeather-Smith"))
    alias = Patient.objects.exclude(pk=her.pk).get()
    list(personal_links.links_for(people=[her.pk, alias.pk], by=nurse))
    follow_up.add_note(patient=alias, text="Ring after her <b>allotment</b>.", by=nurse)
    mistake, _ = assess({"weight_lb": "333"}, alias), assess({"pulse_bpm": "71"}, alias)
    corrections.mark_in_error(assessment=mistake, by=nurse)
    assert Assessment.objects.exclude(replaces=None).exists()
    assert merging.merge(keep=her, other=alias, by=nurse)
    other = person(WELL, "Bo Other", record_number="R2")
    apps.get_model("predictor", "Duplicate").objects.create(earlier=her, later=other)
    assert bring(HEADER + "\n".join(SURELY + PERHAPS + OTHERS), "quillfeather-and-others.csv").rejected == 9
    return Patient.objects.get(pk=her.pk)


def unzipped(response):
    with ZipFile(io.BytesIO(response.content)) as archive:
        return archive.read("record.html").decode(), archive.read("record.json").decode()


def every_table():
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names()) - {"predictor_trainedmodel"}:
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            yield table, repr(cursor.fetchall()).lower()


def tables_holding(*texts):
    return {table for table, rows in every_table() if any(text.lower() in rows for text in texts)}


def test_an_export_has_all_of_one_person_and_nothing_of_anyone_else(her, as_nurse, api, nurse):
    as_nurse.get(reverse("patient", args=[her.pk]))
    response = as_nurse.post(reverse("export_patient", args=[her.pk]))
    page, text = unzipped(response)
    held = json.loads(text)
    assert [word for word in HERS if word not in page or word not in text] == []
    assert all(words in page for words in ("333 lb", "Withdrawn on", "What moves", "&lt;b&gt;allotment", "viewed a p"))
    assert [one["id"] for one in held["assessments"]] == [
        str(one.pk) for one in her.assessments.order_by("created_at", "number")
    ]
    assert held["assessments"][0]["result"]["numbers"]["prediction"]["explanation"]["effects"]
    assert sorted(row["cells"][-1] for row in held["rejected_rows"]) == ["bad1", "bad2"]
    assert (len(held["merged_records"]), len(held["personal_links"]), len(held["result_links"])) == (1, 2, 1)
    assert held["audit_trail"][-1]["action"] == "exported everything held on a patient"
    assert held["staff"][held["audit_trail"][-1]["user_id"]] == "nurse"

    link, other = ResultLink.objects.get(), Patient.objects.get(name="Bo Other")
    secrets = [link.pk, link.browser_key, *her.personal_links.values_list("pk", flat=True), other.pk]
    assert [one for one in (*secrets, "Bo Other", "Stranger") if str(one) in page + text] == []
    assert "Quill" not in response["Content-Disposition"]
    by_api = json.loads(unzipped(api.get(reverse("api_export_patient", args=[her.aliases.get().pk])))[1])
    assert by_api["assessments"] == held["assessments"]


def test_every_table_and_column_is_exported_or_accounted_for(her, as_nurse):
    """When this fails, teach `disclosure` and `erasure` about what is new, and then add it above."""
    held = json.loads(unzipped(as_nurse.post(reverse("export_patient", args=[her.pk])))[1])
    held |= {"patient": [held["patient"]], "result": [held["assessments"][0]["result"]]}
    tables = {table.__name__: table for table in apps.get_app_config("predictor").get_models()}
    assert tables.keys() == EXPORTED.keys() | ABOUT_FILES.keys() | ABOUT_NO_PATIENT
    for name, table in tables.items():
        columns = table._meta.concrete_fields
        if name in EXPORTED:
            assert {one.name for one in columns} <= held[EXPORTED[name]][0].keys() | WITHHELD.get(table, set()), name
            continue
        assert not [one for one in columns if one.related_model and one.related_model.__name__ in EXPORTED], name
        free = ("CharField", "TextField", "JSONField", "BinaryField")
        texts = {one.name for one in columns if one.get_internal_type() in free and not one.choices}
        assert texts == ABOUT_FILES.get(name, texts), name


def test_an_erasure_leaves_nothing_of_them_in_any_table_and_takes_nobody_else(
    her, as_administrator, nurse, clinic, bring, django_capture_on_commit_callbacks
):
    preview, started = (bring(HEADER + SURELY[0], confirmed=False) for _ in range(2))
    vale = Clinic.objects.create(name="Vale", time_zone="UTC", emergency_number="112")
    elsewhere = bring(HEADER + OTHERS[0], into=vale, confirmed=False)
    Import.objects.filter(pk=bring("").pk).update(error="Cannot read “Zenobia Quillfeather”.")
    assert imports.confirm(job=started, by=nurse)  # it still has its preview's rejected rows
    upload = uploads.receive(name="Zenobia.csv", chunks=[SURELY[0].encode()], questionnaire="screening", by=nurse)
    run = training.start(questionnaire="screening", recipe="cgru", upload=upload, by=nurse)
    copy, own = home.folder() / "before-upgrade-1.zip", home.folder() / "before-holiday.zip"
    copy.touch(), own.touch()
    ids, result = [her.pk, her.aliases.get().pk], ResultLink.objects.get().path
    address = reverse("erase", args=[her.pk])

    page = as_administrator.get(address)
    assert [page.context[name] for name in ("imports", "uploads", "runs")] == [2, 1, 1]
    assert "Bo Other" in page.text
    for wrong in ({"name": "Zenobia", "records": 2}, {"name": her.name, "records": 1}, {}):
        assert as_administrator.post(address, wrong).status_code == 400
    assert len(tables_holding(*HERS)) >= 5
    with django_capture_on_commit_callbacks(execute=True):
        assert as_administrator.post(address, {"name": "zenobia quillfeather", "records": 2}).url == "/"

    assert tables_holding(*HERS) == set()
    assert tables_holding(*(pk.hex for pk in ids), *map(str, ids)) == {"predictor_auditentry"}
    erased = AuditEntry.objects.filter(action="erased a patient", user_id=nurse.pk, subject_type="Patient")
    assert sorted(one.subject_id for one in erased) == sorted(ids)
    assert [one.patient.name for one in Assessment.objects.all()] == ["Bo Other"]
    assert [row.cells[-1] for row in RejectedRow.objects.all()] == ["bad9", "bad9"]
    for job in (preview, elsewhere, run):
        job.refresh_from_db()
    assert (preview.status, elsewhere.status, run.status) == ("cancelled", "held", "cancelled")
    assert ({part.job for part in ImportPart.objects.all()}, Upload.objects.exists()) == ({elsewhere}, False)
    assert (copy.exists(), own.exists()) == (False, True)
    assert as_administrator.get(reverse("patient", args=[her.pk])).status_code == 404
    assert Client().get(result).status_code == 404
    assert as_administrator.get(reverse("import", args=[preview.pk])).status_code == 200
    erasure.erase(patient=her, by=None)
    assert AuditEntry.objects.filter(kind="erased").count() == 2


def test_a_shifted_row_is_found_by_birth_date_and_a_height_is_no_record_number(assess, bring, clinic, nurse):
    hers = Patient(clinic=clinic, name="Zenobia Lopez", record_number="165", date_of_birth=date(1970, 3, 25))
    assess(WELL, hers)
    rows = ("Z Lopez,25/03/1970,,f,165,bad", "Ana Lopez,9,1980-01-01,f,165,bad", "Bo Other,10,1950-01-01,m,165,70,more")
    bring("\n".join(["name,record_number,date_of_birth,sex,height_cm,weight_kg", *rows]))
    erasure.erase(patient=hers, by=nurse)
    assert sorted(row.cells[0] for row in RejectedRow.objects.all()) == ["Ana Lopez", "Bo Other"]


def test_only_an_administrator_of_their_clinic_erases(assess, as_nurse, api, nurse):
    patient = assess(WELL).patient
    outsider = accounts.add_staff(user=User(username="admin", is_administrator=True), clinics=[], by=None)
    as_outsider = Client(headers={"Authorization": f"Token {accounts.issue_token(user=outsider)}"})
    as_outsider.force_login(outsider)
    page, call = reverse("erase", args=[patient.pk]), reverse("api_patient", args=[patient.pk])
    typed = {"name": patient.name, "records": 1}
    assert [as_nurse.post(page, typed).status_code, api.delete(call).status_code] == [403, 403]
    assert [as_outsider.post(page, typed).status_code, as_outsider.delete(call).status_code] == [404, 404]
    assert Patient.objects.exists()
    User.objects.update(is_administrator=True)
    assert [api.delete(call).status_code for _ in range(2)] == [204, 404]


def test_a_file_that_is_still_arriving_is_dropped(assess, clinic, nurse, work):
    patient = assess(WELL).patient

    def chunks():
        yield HEADER.encode()
        erasure.erase(patient=patient, by=nurse)
        yield f"Ada Example,,{BORN},,f,165,70".encode()

    job = imports.receive(name="ada.csv", chunks=chunks(), clinic=clinic, choices=Choices(), confirmed=True, by=nurse)
    work()
    assert (job.status, job.name, job.parts.exists()) == ("cancelled", erasure.NAME_REMOVED, False)
    assert not Patient.objects.exists()


@pytest.fixture
def in_a_file(db, tmp_path):
    """An embedded database of its own, whichever the other tests use. It keeps what it deletes, unless told."""
    usual, path = connections["default"], tmp_path / "database.sqlite3"
    options = {"init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=OFF; PRAGMA synchronous=OFF"}
    connections["default"] = DatabaseWrapper(usual.settings_dict | {"NAME": path, "OPTIONS": options})
    try:
        with connection.schema_editor() as editor:
            for table in apps.get_models():
                editor.create_model(table)
        yield path
    finally:
        connections["default"].close()
        connections["default"] = usual


def test_their_bytes_leave_the_embedded_file_and_its_log(in_a_file, assess, nurse):
    her = assess(WELL, name="Zenobia Quillfeather").patient
    for number in range(20):  # pages split, and her row is rewritten
        assess(WELL, name=f"Person {number}")
        follow_up.add_note(patient=her, text="About her allotment. " * 20 * number, by=nurse)

    def found():
        stored = b"".join(path.read_bytes() for path in in_a_file.parent.iterdir()).lower()
        return [word for word in (b"zenobia", b"quillfeather", b"allotment", b"person 19") if word in stored]

    with closing(sqlite3.connect(in_a_file)) as worker:
        assert worker.execute("SELECT count(*) FROM predictor_patient").fetchall() == [(21,)]
        assert len(found()) == 4
        erasure.erase(patient=her, by=nurse)
        assert found() == [b"person 19"]
