import re
from datetime import UTC, datetime

import pytest
import time_machine
from django.test import Client
from django.urls import reverse

from predictor.actions import accounts, follow_up, mail
from predictor.models import Assessment, Clinic, User
from predictor.views.first_run import setup_path
from tests.people import AT_RISK, phone_form

CLINIC = {
    "name": "Vale Clinic", "time_zone": "Europe/London", "emergency_number": "999",
    "body_units": "metric", "lab_units": "molar", "guideline": "who",
}  # fmt: skip
ACCOUNT = {"username": "sam", "password1": "a long test password", "password2": "a long test password"}
NEW_PASSWORD = {"new_password1": "a long test password", "new_password2": "a long test password"}


@pytest.fixture
def change(as_administrator, clinic):
    return lambda **settings: as_administrator.post(reverse("change_clinic", args=[clinic.pk]), CLINIC | settings)


@pytest.fixture
def invite(as_administrator, clinic):
    def invite(**more):
        page = as_administrator.post(reverse("invite_staff"), {"username": "sam", "works_in": [clinic.pk]} | more).text
        return re.search(r"/join/[^<\"]+", page)[0]

    return invite


def test_the_first_run_link_works_once(client, db):
    path = setup_path()
    assert client.get("/setup/guess/").status_code == 404
    front = client.get("/", follow=True).text
    assert ("Not set up yet" in front, path in front) == (True, False)
    refused = client.post(path, CLINIC | ACCOUNT | {"emergency_number": "999 or 112"}).text
    assert '<a href="#id_emergency_number">Emergency number: Enter one number' in refused
    assert "too short" in client.post(path, CLINIC | ACCOUNT | {"password1": "short", "password2": "short"}).text
    first = client.post(path, CLINIC | ACCOUNT, follow=True, headers={"Host": "localhost"}).text
    assert all(words in first for words in ("No patients yet", "invite your staff", "only on this computer"))
    assert User.objects.get().is_administrator
    used = client.get(path)
    assert (used.status_code, "already set up" in used.text) == (404, True)


def test_a_clinics_emergency_number_can_be_changed_but_only_to_one_number(as_administrator, clinic):
    url = reverse("change_clinic", args=[clinic.pk])
    assert "Enter one number" in as_administrator.post(url, CLINIC | {"emergency_number": "999 or 112"}).text
    as_administrator.post(url, CLINIC)
    assert 'href="tel:999"' in as_administrator.post(clinic.form_path, {"very_unwell": "yes"}).text


def test_urgent_results_go_to_the_first_administrator_until_there_is_a_duty_address(db, client):
    client.post(setup_path(), CLINIC | ACCOUNT | {"email": "sam@example.org"})
    assert mail.on_duty(Clinic.objects.get()) == ["sam@example.org"]


def test_staff_change_their_password_and_sign_out(client, nurse):
    accounts.set_password(user=nurse, password="the first password")
    client.force_login(nurse)
    client.post(reverse("account_change_password"), ACCOUNT | {"oldpassword": "the first password"}, follow=True)
    assert User.objects.get().check_password(ACCOUNT["password1"])
    assert "Staff sign-in" in client.post(reverse("account_logout"), follow=True).text
    assert client.get("/").status_code == 302


def test_an_invited_clinician_chooses_a_password_once_and_sees_only_their_clinic(as_administrator, invite, client):
    assert "Added Vale Clinic" in as_administrator.post(reverse("add_clinic"), CLINIC, follow=True).text
    link = invite()
    assert "too short" in client.post(link, {"new_password1": "short", "new_password2": "short"}).text
    page = client.post(link, NEW_PASSWORD, follow=True).text
    assert "Hill Clinic" in page
    assert "Vale Clinic" not in page
    assert Client().post(link, NEW_PASSWORD).status_code == 410


def test_an_invitation_is_emailed_and_ends_after_three_days(settings, later, invite, client, mailoutbox):
    settings.MAIL_IS_SET_UP = True
    link = invite(email="sam@example.org")
    assert (mailoutbox[0].to, link in mailoutbox[0].body) == (["sam@example.org"], True)
    later(days=3, minutes=1)
    assert client.get(link).status_code == 410


def test_removed_staff_lose_their_session_token_link_and_patients(as_administrator, invite, client, person, nurse):
    client.post(invite(), NEW_PASSWORD)
    sam, patient = User.objects.get(username="sam"), person(AT_RISK)
    token = {"Authorization": f"Token {accounts.issue_token(user=sam)}"}
    follow_up.assign(patient=patient, to=sam, by=nurse)
    follow_up.add_note(patient=patient, text="Spoke to her son", by=sam)
    api = reverse("api_assessment", args=[patient.assessments.get().pk])
    assert (client.get("/").status_code, Client().get(api, headers=token).status_code) == (200, 200)

    as_administrator.post(reverse("change_staff", args=[sam.pk]), {"remove": ""})
    assert (client.get("/").status_code, Client().get(api, headers=token).status_code) == (302, 401)
    patient.refresh_from_db()
    assert (patient.assignee, patient.entries.get().created_by) == (None, sam)


def test_an_administrator_cannot_remove_or_demote_themselves(as_administrator, nurse):
    as_administrator.post(reverse("change_staff", args=[nurse.pk]), {"username": "nurse", "remove": ""})
    assert User.objects.filter(is_active=True, is_administrator=True).count() == 1


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("8:30-12, 13.00 – 17:30", [[0, "08:30", "12:00"], [0, "13:00", "17:30"]]),
        ("9am to 5 PM", [[0, "09:00", "17:00"]]),
        ("0900-0000", [[0, "09:00", "24:00"]]),
        ("Closed", []),
        ("9-5", None),
        ("2-6pm", None),
        ("9-25", None),
        ("mornings", None),
    ],
)
def test_opening_hours_are_read_as_people_write_them_or_asked_about(change, typed, stored):
    assert change(hours_0=typed).status_code == (200 if stored is None else 302)
    assert Clinic.objects.get().opening_hours == (stored or [])


@pytest.mark.parametrize(("utc_hour", "closed"), [(7, False), (16, True)])
def test_someone_who_needs_care_today_gets_the_hours_and_the_out_of_hours_number(change, clinic, utc_hour, closed):
    change(out_of_hours_number="111", hours_0="08:00-17:00", hours_1="08:00-17:00")
    with time_machine.travel(datetime(2026, 6, 15, utc_hour, 30, tzinfo=UTC)):  # a Monday, an hour later in London
        urgent = phone_form(thirst_or_frequent_urination="yes", unintended_weight_loss="yes")
        page = Client().post(clinic.form_path, urgent, follow=True).text
    assert 'href="tel:111"' in page
    assert "Monday–Tuesday 08:00–17:00" in page
    assert ("The clinic is closed now" in page) == closed


def test_a_clinics_own_consent_is_shown_as_text_and_stored_as_it_was_agreed(change, clinic):
    change(consent_text_en="We keep <b>100%</b> of it.", privacy_text_en="For ten years.", privacy_text_es="Diez años.")
    page = Client().post(clinic.form_path, {"very_unwell": "no", "lang": "es"}).text
    assert 'lang="en"><li>We keep &lt;b&gt;100%' in page
    assert ("Diez años" in page, "Una computadora" in page) == (True, False)
    Client().post(clinic.form_path, phone_form())
    change(consent_text_en="Something else")
    assert Assessment.objects.get().consent.startswith("We keep <b>100%</b> of it.\nFor ten years.\nI agree")
