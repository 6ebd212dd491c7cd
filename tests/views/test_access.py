"""Every URL against everyone who should be kept out. A new URL fails here until it is classified."""

import pytest
from django.apps import apps
from django.test import Client
from django.urls import get_resolver, reverse

from predictor.actions import accounts, follow_up, personal_links
from predictor.models import Assessment, Clinic, User
from tests.people import phone_form

# fmt: off
PUBLIC = {
    "phone_form", "personal_form", "opt_out", "result", "finish", "finished", "setup", "join",
    "account_login", "account_logout", "account_inactive", "api_docs", "api_schema",
}
ANY_STAFF = {
    "worklist", "alerts", "duplicates", "invite_list", "programme", "planner", "ways_in", "stop_tablet",
    "active_card", "model_card", "account_change_password", "imports", "export", "tokens",
}
OWN_CLINIC = {
    "new_patient", "poster", "start_tablet", "patient", "add_results", "add_research", "contact", "note", "acknowledge",
    "assign", "diagnose", "details", "find_to_merge", "merge", "invite_one", "referral", "undo", "assessment",
    "correct", "mark_in_error", "printout", "share", "revoke", "template", "import", "rejected_rows",
}
ADMINISTRATORS = {
    "models", "retrain", "activate", "clinics", "add_clinic", "change_clinic", "test_mail", "invite_staff",
    "change_staff", "monitor", "model", "compare", "download_model", "upload", "remove_upload", "run", "cancel_run",
}
ADMINISTRATORS_API = {
    "api_runs", "api_run", "api_cancel", "api_training_data", "api_uploads", "api_upload", "api_models", "api_monitor",
    "api_model", "api_activate", "api_compare", "api_model_file",
}
OWN_CLINIC_API = {
    "api_assessment", "api_chart", "api_in_error", "api_bundle", "api_patient", "api_merge", "api_calls", "api_notes",
    "api_acknowledge", "api_diagnose", "api_undo", "api_import", "api_start_import", "api_cancel_import",
    "api_rejected_rows",
}
ANY_STAFF_API = {
    "api_assessments", "api_bundles", "api_clinics", "api_patients", "api_worklist", "api_export", "api_imports",
    "api_template", "api_token",
}
# fmt: on
API = OWN_CLINIC_API | ANY_STAFF_API
SECRETS = ("Ada Example", "555 0123", "What moves", "p_diabetes")


@pytest.fixture
def walk(clinic, score, nurse, bring):
    """Sends GET and POST to every URL, aimed at one real patient. Gives the statuses and all that was shown."""
    for _ in range(2):  # the second is a likely duplicate
        Client().post(clinic.form_path, phone_form(phone="555 0123", very_unwell="yes", weight="120"))
    score()
    assessment, other = Assessment.objects.order_by("created_at")
    personal = next(personal_links.links_for(people=[other.patient_id], by=nurse))
    values = {
        "code": clinic.code, "clinic_id": clinic.pk, "token": "guess", "link_id": assessment.links.get().pk,
        "patient_id": assessment.patient_id, "assessment_id": assessment.pk, "model_id": assessment.result.model_id,
        "questionnaire": "pima", "run_id": assessment.pk, "other_id": other.patient_id, "user_id": nurse.pk, "seen": 1,
        "entry_id": follow_up.add_note(patient=assessment.patient, text="A note", by=nurse).pk,
        "upload_id": assessment.pk, "import_id": bring("name,sex\nAda Example,x").pk, "kind": "csv",
    }  # fmt: skip
    body = {"patient": str(assessment.patient_id), "answers": {"pulse_bpm": 70}}

    def walk(user):
        headers = {"Authorization": f"Token {accounts.issue_token(user=user)}"} if user else {}
        statuses, shown = {}, {}
        for pattern in get_resolver().url_patterns:
            url = reverse(pattern.name, kwargs={name: values[name] for name in pattern.pattern.converters})
            url = personal.path if pattern.name == "personal_form" else url
            client = Client(headers=headers)
            if user:
                client.force_login(user)
            query = {"identifying": "true"} if pattern.name == "api_export" else {} if "api" in url else {"q": "ada"}
            responses = [client.get(url, query), client.post(url, body, "application/json")]
            responses += (
                [client.patch(url, {"name": "Eve"}, "application/json")] if "api" in url and user != nurse else []
            )
            statuses[pattern.name] = {response.status_code for response in responses} - {405}
            shown[pattern.name] = "".join(response.getvalue().decode(errors="replace") for response in responses)
            if not user and pattern.name not in PUBLIC | API | ADMINISTRATORS_API:
                assert all(response.url.startswith("/accounts/login/") for response in responses)
            assert all(response["Cache-Control"] == "no-store" for response in responses)
        return statuses, shown

    return walk


def patients_tables():
    return [
        list(apps.get_model("predictor", name).objects.values())
        for name in ("Patient", "Assessment", "ResultLink", "PersonalLink", "Entry", "Duplicate", "Import")
    ]


def test_a_visitor_or_another_clinics_staff_reach_no_patient(walk, clinic, nurse):
    elsewhere = Clinic.objects.create(name="Vale Clinic", time_zone="UTC", emergency_number="112")
    outsider = accounts.add_staff(user=User(username="outsider"), clinics=[elsewhere], by=None)
    administrator = accounts.add_staff(user=User(username="admin", is_administrator=True), clinics=[elsewhere], by=None)
    before = patients_tables()

    for user in (None, outsider, administrator):
        statuses, shown = walk(user)
        assert set(statuses) == PUBLIC | ANY_STAFF | OWN_CLINIC | ADMINISTRATORS | API | ADMINISTRATORS_API
        del shown["api_schema"]  # its example is called Ada too, and it is made with no query
        assert "screening" not in shown.pop("api_export")  # a row's path. Its headings name p_diabetes
        assert [(name, secret) for name, text in shown.items() for secret in SECRETS if secret in text] == []
        assert patients_tables() == before
        assert "not acknowledged" not in shown["alerts"]
        assert "From form to diagnosis" not in shown["programme"]
        assert all(statuses[name] == ({404} if user else {302}) for name in OWN_CLINIC)
        assert all(statuses[name] == ({404} if user else {401}) for name in OWN_CLINIC_API)
        assert user or all(statuses[name] == {401} for name in ANY_STAFF_API)
        if user is not administrator:
            assert all(statuses[name] == ({403} if user else {401}) for name in ADMINISTRATORS_API)
        if user is outsider:
            assert all(statuses[name] == {403} for name in ADMINISTRATORS)

    # The same walk does find the patient for their own clinic, so the silence above means something.
    statuses, shown = walk(nurse)
    assert all(secret in shown["patient"] + shown["api_assessment"] for secret in SECRETS)
    assert all(
        "Ada Example" in shown[name] for name in ("worklist", "duplicates", "merge", "referral", "rejected_rows")
    )
    assert all("Ada Example" in shown[f"api_{name}"] for name in ("patients", "worklist", "export", "bundle"))
    assert "not acknowledged" in shown["alerts"]
    assert "From form to diagnosis" in shown["programme"]
    assert not any(404 in statuses[name] for name in OWN_CLINIC | API)


def test_someone_removed_from_a_clinic_is_refused_at_their_next_request(assess, nurse, as_nurse):
    url = reverse(
        "add_results", args=[assess({"age_years": "40", "sex": "m", "height_cm": "170", "weight_kg": "70"}).patient_id]
    )
    assert as_nurse.get(url).status_code == 200
    nurse.clinics.clear()
    assert as_nurse.post(url, {"pulse": "70"}).status_code == 404


def test_signing_in_is_rate_limited(client, nurse):
    accounts.set_password(user=nurse, password="the right password")
    for _ in range(5):
        client.post("/accounts/login/", {"login": "nurse", "password": "wrong"})
    assert "Too many" in client.post("/accounts/login/", {"login": "nurse", "password": "the right password"}).text
