import logging
import re

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from diabetesapp.logs import PrivateFormatter
from predictor.actions import accounts, credentials
from predictor.models import User
from tests.service import PASSWORD, wait_for
from tests.staff import NEW_PASSWORD, audited, is_in, sign_in


@pytest.fixture(autouse=True)
def with_mail(nurse, settings):
    nurse.email = "nurse@example.org"
    accounts.set_password(user=nurse, password=PASSWORD)
    settings.MAIL_IS_SET_UP = True


def forget(who):
    return Client().post(reverse("forgot_password"), {"who": who}, follow=True)


def test_a_forgotten_password_is_replaced_by_a_link_that_works_once_and_ends_sessions(client, mailoutbox):
    before = sign_in()
    assert "a link is on its way" in forget("Nurse@example.org").text
    link = re.search(r"/join/\S+", wait_for(lambda: mailoutbox, 5)[0].body)[0]
    assert is_in(before)
    assert "too similar" in client.post(link, dict.fromkeys(NEW_PASSWORD, "nurse@example.org")).text
    client.post(link, NEW_PASSWORD)
    assert (is_in(client), is_in(before), Client().get(link).status_code) == (True, False, 410)
    assert "A new password was chosen" in wait_for(lambda: mailoutbox[1:], 5)[0].body


def test_a_reset_link_lasts_an_hour_and_stays_out_of_the_logs(nurse, client, later):
    link = credentials.reset_path(user=nurse)
    assert link.split("/")[-2] not in PrivateFormatter().format(logging.makeLogRecord({"msg": link}))
    later(minutes=59)
    assert client.get(link).status_code == 200
    later(minutes=2)
    assert client.get(link).status_code == 410


def test_asking_shows_nothing_of_who_has_an_account_and_is_limited(mailoutbox, clinic):
    accounts.add_staff(user=User(username="left", email="left@example.org", is_active=False), clinics=[], by=None)
    for who in ("nurse", "nobody", "left"):
        answers = [forget(who) for _ in range(4)]
        assert ["a link is on its way" in answer.text for answer in answers] == [True] * 3 + [False]
        assert answers[-1].status_code == 429
    wait_for(lambda: mailoutbox[2:], 5)
    assert [sent.to for sent in mailoutbox] == [["nurse@example.org"]] * 3


def test_without_mail_the_page_says_whom_to_ask(settings):
    settings.MAIL_IS_SET_UP = False
    page = forget("nurse").text
    assert ("ask your administrator" in page, "Email me" in page) == (True, False)


def test_a_changed_password_is_audited_and_emailed_and_ends_other_sessions(nurse, mailoutbox):
    browser, elsewhere = sign_in(), sign_in()
    typed = {"oldpassword": PASSWORD} | dict.fromkeys(["password1", "password2"], "quite another phrase")
    assert "Your account" in browser.post(reverse("account_change_password"), typed, follow=True).text
    assert (is_in(browser), is_in(elsewhere), "changed their password" in audited(nurse)) == (True, False, True)
    assert "Your password was changed" in wait_for(lambda: mailoutbox, 5)[0].body


def test_the_command_takes_a_typed_password_if_it_is_a_good_one(monkeypatch, settings):
    settings.MAIL_IS_SET_UP = False
    typed = iter(["short", "short", "quite another phrase", "quite another phrase"])
    monkeypatch.setattr("predictor.management.commands.password.getpass", lambda prompt: next(typed))
    monkeypatch.setattr("diabetesapp.database.has_table", bool)  # the tests' database is no file
    for who, reason in (("nobody", "There is no user"), ("nurse", "too short")):
        with pytest.raises(CommandError, match=reason):
            call_command("password", who, "--ask")
    call_command("password", "nurse", "--ask")
    assert is_in(sign_in(password="quite another phrase"))
