"""Every URL against every role. A new URL fails here until it is in the table."""

import json
from copy import deepcopy

import pytest
from django.apps import apps
from django.core.cache import caches
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from diabetesapp import sealing
from predictor.actions import accounts, follow_up, personal_links, training
from predictor.models import Assessment, Clinic, Upload, User
from tests.people import phone_form

ROLES = (
    "visitor", "removed staff", "clinician elsewhere", "administrator elsewhere", "clinician", "administrator",
    "administrator with no second factor",  # where PUBLIC_URL calls for one, and with no API token
)  # fmt: skip
IN, SIGN_IN, ENROL = "let in", "sent to sign in", "sent to set up a second factor"
# fmt: off
TABLE = (
    ((IN, IN, IN, IN, IN, IN, IN), """
        phone_form personal_form opt_out result finish finished join account_login account_logout account_inactive
        forgot_password mfa_authenticate signed_out_alerts health ready api_docs api_schema"""),
    ((404, 404, 404, 404, 404, 404, 404), "setup"),  # once there is a user
    ((SIGN_IN, SIGN_IN, IN, IN, IN, IN, IN), "mfa_activate_totp account_reauthenticate"),
    ((SIGN_IN, SIGN_IN, IN, IN, IN, IN, ENROL), """
        worklist alerts duplicates invite_list programme planner ways_in stop_tablet active_card model_card imports
        export tokens account_change_password mfa_index mfa_generate_recovery_codes"""),
    ((SIGN_IN, SIGN_IN, 404, 404, 404, 404, ENROL), "mfa_view_recovery_codes mfa_deactivate_totp"),  # they have none
    ((SIGN_IN, SIGN_IN, 404, 404, IN, IN, ENROL), """
        new_patient poster start_tablet patient add_results add_research contact note acknowledge assign diagnose
        details find_to_merge merge invite_one referral undo assessment correct mark_in_error printout share revoke
        template import rejected_rows retry_scoring export_patient"""),
    ((SIGN_IN, SIGN_IN, 403, IN, 403, IN, ENROL), """
        models retrain activate clinics add_clinic change_clinic test_mail invite_staff change_staff monitor model
        compare download_model delete_model upload remove_upload run cancel_run status retry audit"""),
    ((SIGN_IN, SIGN_IN, 403, 404, 403, IN, ENROL), "erase"),
    ((401, 401, IN, IN, IN, IN, 401), """
        api_bundles api_clinics api_patients api_worklist api_export api_imports api_template
        api_assessments api_token"""),
    ((401, 401, 404, 404, IN, IN, 401), """
        api_assessment api_chart api_in_error api_bundle api_patient api_merge api_calls api_notes api_acknowledge
        api_diagnose api_undo api_import api_start_import api_cancel_import api_rejected_rows api_export_patient
        api_assessments:POST"""),
    ((401, 401, 403, IN, 403, IN, 401), """
        api_runs api_run api_cancel api_training_data api_uploads api_upload api_models api_monitor api_model
        api_activate api_compare api_model_file"""),
    ((401, 401, 403, 404, 403, IN, 401), "api_patient:DELETE"),
)
# fmt: on
SECRETS = ("Ada Example", "555 0123", "What moves", "p_diabetes")


@pytest.fixture
def urls(clinic, score, nurse, bring):
    """Each aimed at one real patient, or at what else it needs."""
    for _ in range(2):  # the second is a likely duplicate
        Client().post(clinic.form_path, phone_form(phone="555 0123", very_unwell="yes", weight="120"))
    score()
    assessment, other = Assessment.objects.order_by("created_at")
    values = {
        "code": clinic.code, "clinic_id": clinic.pk, "token": "guess", "link_id": assessment.links.get().pk,
        "patient_id": assessment.patient_id, "assessment_id": assessment.pk, "model_id": assessment.result.model_id,
        "questionnaire": "pima", "other_id": other.patient_id, "user_id": nurse.pk, "seen": 1, "kind": "csv",
        "entry_id": follow_up.add_note(patient=assessment.patient, text="A note", by=nurse).pk,
        "import_id": bring("name,sex\nAda Example,x").pk, "upload_id": Upload.objects.create(questionnaire="pima").pk,
        "run_id": training.start(questionnaire="pima", by=nurse, recipe="logistic").pk,
    }  # fmt: skip
    personal = {"link_id": next(personal_links.links_for(people=[other.patient_id], by=nurse)).pk}
    return {
        one.name: reverse(
            one.name,
            kwargs=personal
            if one.name in ("personal_form", "opt_out")
            else {name: values[name] for name in one.pattern.converters},
        )
        for one in get_resolver().url_patterns
    }


def client_of(role, clinic, settings):
    if role == "visitor":
        return Client()
    if "elsewhere" in role:
        clinic = Clinic.objects.create(name="Vale Clinic", time_zone="UTC", emergency_number="112")
    user = User(username="someone", is_administrator="administrator" in role or role == "removed staff")
    user.set_password("a password that nobody types")
    accounts.add_staff(user=user, clinics=[clinic], by=None)
    if "no second factor" in role:
        settings.PUBLIC_URL = "https://testserver"
    client = Client(
        headers={} if settings.PUBLIC_URL else {"Authorization": f"Token {accounts.issue_token(user=user)}"}
    )
    client.force_login(user)
    if role == "removed staff":
        accounts.remove_staff(user=user, by=None)
    return client


def verdict(response):
    if response.status_code in (401, 403, 404) or response.status_code >= 500:
        return response.status_code
    leads_to = response.get("Location", "")
    return SIGN_IN if leads_to.startswith("/accounts/login/?next") else ENROL if leads_to == "/accounts/app/" else IN


def patients_tables():
    return [
        list(apps.get_model("predictor", name).objects.values())
        for name in ("Patient", "Assessment", "ResultLink", "PersonalLink", "Entry", "Duplicate", "Import")
    ]


@pytest.mark.parametrize("role", ROLES)
def test_every_url_treats_each_role_as_the_table_says(role, urls, clinic, settings):
    expected = {name: {row[ROLES.index(role)]} for row, names in TABLE for name in names.split()}
    assert {name.partition(":")[0] for name in expected} == set(urls)
    client, found, shown = client_of(role, clinic, settings), {}, dict.fromkeys(urls, "")
    cookies, before, belongs = deepcopy(client.cookies), patients_tables(), role in ("clinician", "administrator")
    body = json.dumps({"patient": urls["patient"].split("/")[2], "answers": {"pulse_bpm": 70}})
    for name, url in urls.items():
        query = (
            "?identifying=true"
            if name == "api_export"
            else ""
            if "api" in url
            else f"?s={sealing.seal('ada', sealing.SEARCHES)}"
        )
        for method in ("GET", "POST", "PATCH", "DELETE") if "api" in url else ("GET", "POST"):
            with transaction.atomic():  # each request meets the same clinic, whatever the last one did
                client.cookies = deepcopy(cookies)
                caches["rates"].clear()
                sent = {} if method == "GET" else {"data": body, "content_type": "application/json"}
                response = client.generic(method, url + query * (method == "GET"), **sent)
                shown[name] += response.getvalue().decode(errors="replace")
                if not belongs and method != "GET" and name != "opt_out" and response.status_code != 405:
                    assert patients_tables() == before, name
                transaction.set_rollback(True)
            assert response["Cache-Control"] == "no-store"
            if response.status_code != 405:
                found.setdefault(f"{name}:{method}" if f"{name}:{method}" in expected else name, set()).add(
                    verdict(response)
                )
    assert found == expected

    del shown["api_schema"]  # its example is called Ada too, and it is made with no query
    if belongs:  # so the silence below means something
        assert all(secret in shown["patient"] + shown["api_assessment"] for secret in SECRETS)
        naming = "worklist duplicates merge referral rejected_rows api_patients api_worklist api_export api_bundle"
        assert all("Ada Example" in shown[name] for name in naming.split())
    else:
        assert "screening" not in shown.pop("api_export")  # a row's path. Its headings name p_diabetes
        assert [(name, secret) for name, text in shown.items() for secret in SECRETS if secret in text] == []
    assert ("not acknowledged" in shown["alerts"], "From form to diagnosis" in shown["programme"]) == (belongs, belongs)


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
