from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from predictor.actions import accounts, credentials
from predictor.models import User
from tests.people import WELL, phone_form
from tests.service import PASSWORD
from tests.staff import audited, code, is_in, key_on, sign_in

POLL = {"HX-Request": "true"}
WATCH = "/accounts/login/alerts/"


@pytest.fixture
def wait():
    """Unlike `later`, it lets sessions end."""
    with time_machine.travel(timezone.now()) as clock:
        yield lambda **span: clock.shift(timedelta(**span))


@pytest.fixture
def browser(nurse, wait):
    accounts.set_password(user=nurse, password=PASSWORD)
    return sign_in()


@pytest.mark.parametrize(("headers", "stays"), [(POLL, False), (POLL | {"In-Use": "true"}, True), ({}, True)])
def test_use_keeps_a_session_alive_and_a_pages_own_updates_do_not(browser, wait, headers, stays):
    wait(minutes=29)
    assert browser.get("/", headers=headers).status_code == 200
    wait(minutes=2)
    assert is_in(browser) == stays


def test_a_session_ends_after_twelve_hours_however_busy(browser, wait):
    statuses = []
    for _ in range(29):
        wait(minutes=25)
        statuses.append(browser.get(reverse("ways_in")).status_code)
    assert statuses == [200] * 28 + [302]


def test_after_an_idle_sign_out_that_browser_still_counts_urgent_results_and_names_nobody(browser, wait, assess):
    wait(minutes=31)
    page = browser.get("/", follow=True).text
    assert ("Staff sign-in" in page, f"{WATCH}?shown=0-0" in page) == (True, True)
    assert browser.get(WATCH, {"shown": "0-0"}).status_code == 204
    assess(WELL | {"very_unwell": "yes"})
    for shown in (browser.get(WATCH, {"shown": "0-0"}).text, browser.get("/", follow=True).text):
        assert ("1 urgent, not acknowledged" in shown, "Ada" in shown) == (True, False)
    assert "not acknowledged" not in Client().get(WATCH).text + Client().get("/", follow=True).text


@pytest.mark.parametrize("ending", ["a day", "everywhere", "removal", "signing out"])
def test_that_count_ends_and_says_so(browser, wait, nurse, ending):
    wait(minutes=31)
    assert not is_in(browser)
    assert "still flags" in browser.get(WATCH).text
    if ending == "a day":
        wait(hours=24, minutes=1)
    elif ending == "everywhere":
        credentials.sign_out_everywhere(user=nurse)
    elif ending == "removal":
        accounts.remove_staff(user=nurse, by=nurse)
    else:
        browser.post(reverse("account_login"), {"login": "nurse", "password": PASSWORD})
        browser.post(reverse("account_logout"))
    assert "no longer flags" in browser.get(WATCH).text


def test_a_patients_result_stays_open_when_a_session_in_that_browser_runs_out(browser, wait, clinic):
    wait(minutes=20)
    result = browser.post(clinic.form_path, phone_form()).url
    wait(minutes=11)
    assert "on its way" in browser.get(result).text
    assert not is_in(browser)


def test_signing_out_everywhere_ends_every_session_but_not_the_next(browser, nurse):
    elsewhere = sign_in()
    assert "on every device" in browser.post(reverse("mfa_index"), {"everywhere": ""}, follow=True).text
    assert (is_in(browser), is_in(elsewhere), is_in(sign_in())) == (False, False, True)


@pytest.mark.parametrize("page", ["tokens", "invite_staff"])
def test_what_gives_lasting_access_asks_for_the_password_again(browser, wait, page):
    User.objects.update(is_administrator=True)
    assert browser.get(reverse(page)).status_code == 200
    wait(minutes=11)
    assert browser.post(reverse(page)).url.startswith("/accounts/confirm/")
    confirm = browser.get(reverse(page)).url
    assert "Incorrect password" in browser.post(confirm, {"password": "wrong"}).text
    assert browser.post(confirm, {"password": PASSWORD}, follow=True).request["PATH_INFO"] == reverse(page)


def test_someone_slow_to_install_an_app_gives_their_password_and_keeps_the_key_that_they_scanned(browser, wait):
    enrol = reverse("mfa_activate_totp")
    key = key_on(browser.get(enrol).text)
    wait(minutes=11)
    confirm = browser.post(enrol, {"code": code(key)}).url
    wait(minutes=2)
    page = browser.post(confirm, {"password": PASSWORD}).text
    assert (key_on(page), f'action="{enrol}"' in page) == (key, True)
    assert browser.post(enrol, {"code": code(key)}).url == reverse("mfa_view_recovery_codes")


def test_a_colleagues_wrong_passwords_lock_out_nobody_else(browser, clinic):
    accounts.add_staff(user=User(username="sam"), clinics=[clinic], by=None)
    pages = [sign_in("sam", "wrong").page for _ in range(35)]
    assert ["Too many wrong tries" in page for page in pages] == [False] * 5 + [True] * 30
    assert is_in(sign_in())


def test_another_spelling_of_a_username_gets_no_more_tries(browser):
    for _ in range(5):
        sign_in("nurse", "wrong")
    assert not is_in(sign_in("NURSE"))
    assert not is_in(sign_in("nur\N{LATIN SMALL LETTER LONG S}e"))  # PostgreSQL takes it for an s


def test_signing_in_and_out_and_refusals_are_audited(browser, nurse):
    sign_in("NURSE", "wrong"), sign_in("nobody", "wrong")
    browser.get(reverse("clinics"))
    browser.post(reverse("account_logout"))
    assert audited(nurse)[2:] == ["signed in", "failed to sign in", "was refused a page", "signed out"]


def test_no_page_is_stored_framed_or_allowed_a_script_of_its_own(browser, clinic, assess):
    result = browser.post(clinic.form_path, phone_form()).url
    record = reverse("patient", args=[assess(WELL).patient_id])
    for address in (clinic.form_path, result, "/", record, reverse("mfa_activate_totp"), "/clinics/", "/nothing/"):
        headers = browser.get(address).headers
        assert (headers["Cache-Control"], "camera=()" in headers["Permissions-Policy"]) == ("no-store", True)
        policy = set(headers["Content-Security-Policy"].split("; "))
        assert policy >= {"default-src 'self'", "object-src 'none'", "frame-ancestors 'none'"}
        assert "unsafe" not in str(policy)
