import re

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.core.cache import cache
from django.core.management import call_command
from django.test import Client
from django.urls import get_resolver, reverse

from predictor.actions import accounts, credentials
from predictor.models import User
from tests.people import WELL
from tests.service import PASSWORD
from tests.staff import NEW_PASSWORD, audited, code, is_in, key_on, sign_in

ENROL, CODE = "/accounts/app/", "/accounts/login/code/"


@pytest.fixture(autouse=True)
def on_a_network(settings, nurse):
    settings.PUBLIC_URL = "https://check.example.org"
    accounts.set_password(user=nurse, password=PASSWORD)
    yield
    cache.clear()  # a test with real commits leaves its rows there


@pytest.fixture
def key(nurse):
    TOTP.activate(nurse, key := generate_totp_secret())
    return key


def with_code(typed):
    browser = sign_in()
    browser.page = browser.post(CODE, {"code": typed}, follow=True).text
    return browser


def test_a_password_alone_reaches_nothing_but_enrolment(assess):
    patient = assess(WELL | {"very_unwell": "yes"}).patient
    User.objects.update(is_administrator=True)
    browser = sign_in()
    assert "Set up your second factor" in browser.page
    assert "not acknowledged" not in browser.page + browser.get(reverse("signed_out_alerts")).text
    values = {"kind": "csv", "seen": 1, "questionnaire": "pima"}
    reached = set()
    for pattern in get_resolver().url_patterns:
        if getattr(pattern.callback, "login_required", True):
            url = reverse(pattern.name, kwargs={one: values.get(one, patient.pk) for one in pattern.pattern.converters})
            if {browser.get(url).get("Location"), browser.post(url).get("Location")} != {ENROL}:
                reached.add(pattern.name)
    assert reached == {"mfa_activate_totp", "account_reauthenticate"}
    assert browser.get(reverse("api_patients")).status_code == 401


@pytest.mark.django_db(transaction=True)
def test_staff_enrol_keep_recovery_codes_and_move_to_another_phone(nurse):
    browser, elsewhere = sign_in(), sign_in()
    key = key_on(browser.page)
    assert "That code is wrong" in browser.post(ENROL, {"code": code(key, 5)}).text
    codes = re.findall(r"<code>(\d{8})<", browser.post(ENROL, {"code": code(key)}, follow=True).text)
    assert (len(codes), is_in(browser)) == (10, True)
    assert elsewhere.get("/").url.startswith("/accounts/login/")
    assert codes[0] not in browser.get(reverse("mfa_view_recovery_codes")).text
    assert key not in str(list(Authenticator.objects.values()))

    assert [is_in(with_code(codes[0])) for _ in range(2)] == [True, False]
    assert "9 recovery codes left" in browser.get(reverse("mfa_index")).text
    browser.post(reverse("mfa_generate_recovery_codes"))
    assert not is_in(with_code(codes[1]))

    elsewhere = with_code(code(key))
    assert is_in(elsewhere)
    assert key_on(browser.post(reverse("mfa_deactivate_totp"), follow=True).text) != key
    assert (is_in(browser), is_in(elsewhere), Authenticator.objects.count()) == (False, False, 0)
    assert set(audited(nurse)) >= {
        "set up a second factor", "used a recovery code", "gave a wrong second factor", "made new recovery codes",
        "removed their second factor",
    }  # fmt: skip


def test_a_code_is_needed_and_works_once(key):
    browser = sign_in()
    assert ("Enter your code" in browser.page, is_in(browser)) == (True, False)
    assert browser.post(CODE).url == CODE
    now = code(key)
    assert [is_in(with_code(now)) for _ in range(2)] == [True, False]


def test_guesses_at_a_code_are_counted_over_every_browser(key):
    for _ in range(5):
        assert "That code is wrong" in with_code(code(key, 5)).page
    assert "Too many wrong tries" in with_code(code(key)).page


def test_on_one_computer_it_is_a_choice_and_a_session_from_then_does_not_carry_over(settings, nurse):
    settings.PUBLIC_URL = ""
    browser = sign_in()
    assert is_in(browser)
    settings.PUBLIC_URL = "https://check.example.org"
    assert browser.get("/").url == ENROL
    TOTP.activate(nurse, generate_totp_secret())
    assert browser.post(reverse("mfa_deactivate_totp")).url.startswith("/accounts/login/")
    settings.PUBLIC_URL = ""
    assert "Enter your code" in sign_in().page


@pytest.mark.parametrize("invited", [False, True])
def test_a_link_to_choose_a_password_does_not_get_past_it(key, nurse, client, invited):
    link = accounts.invite(user=nurse, by=nurse) if invited else credentials.reset_path(user=nurse)
    assert client.post(link, NEW_PASSWORD).url == CODE
    assert not is_in(client)
    client.post(CODE, {"code": code(key)})
    assert is_in(client)


def test_an_administrator_clears_a_colleagues_but_not_their_own(key, nurse, clinic):
    sam = accounts.add_staff(user=User(username="sam"), clinics=[clinic], by=None)
    TOTP.activate(sam, key)
    RecoveryCodes.activate(sam)
    browser = with_code(code(key))
    assert browser.post(reverse("change_staff", args=[sam.pk]), {"clear": ""}).status_code == 403
    User.objects.update(is_administrator=True)
    for person in (sam, nurse):
        browser.post(reverse("change_staff", args=[person.pk]), {"clear": ""})
    assert [factor.user for factor in Authenticator.objects.all()] == [nurse]
    assert "cleared a second factor" in audited(sam)


def test_after_the_secret_key_changes_a_page_says_so_and_the_command_lets_them_back_in(
    key, settings, monkeypatch, capsys
):
    settings.SECRET_KEY = "another"
    assert "password USERNAME --second-factor" in with_code(code(key)).page
    monkeypatch.setattr("diabetesapp.database.has_table", bool)  # the tests' database is no file
    call_command("password", "Nurse", "--second-factor")
    link = capsys.readouterr().out.strip().removeprefix(settings.PUBLIC_URL)
    assert "Set up your second factor" in Client().post(link, NEW_PASSWORD, follow=True).text
