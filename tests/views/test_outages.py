from contextlib import contextmanager

import pytest
from allauth.core.internal import atomickit
from django.db import InterfaceError, OperationalError, connection
from django.test import Client
from django.urls import reverse

from predictor.actions import personal_links
from predictor.models import Allowance, Assessment, Patient
from tests.pages import hidden_inputs
from tests.people import AT_RISK, phone_form


@contextmanager
def failing(error=OperationalError, statements=""):
    """Every statement that holds these words."""

    def execute(run, sql, *others):
        if statements in sql:
            raise error("the database is away")
        return run(sql, *others)

    with connection.execute_wrapper(execute):
        yield


def last_page(client, path, **changes):
    return hidden_inputs(client.post(path, phone_form(go="check", **changes)).text) | {"go": "send"}


@pytest.mark.parametrize(
    ("error", "statements"),
    [
        (OperationalError, ""),
        (InterfaceError, ""),
        (OSError, "INSERT"),
        (OperationalError, 'INTO "predictor_resultlink"'),
    ],
)
def test_a_form_that_was_not_saved_says_so_with_urgent_advice_and_can_be_sent_again(client, clinic, error, statements):
    form = last_page(client, clinic.form_path, very_unwell="yes", weight="160", weight_unit="lb")
    with failing(error, statements):
        for _ in range(2):
            page = client.post(clinic.form_path, form)
            form = hidden_inputs(page.text) | {"go": "send"}
            assert (page.status_code, page["Retry-After"], page["Cache-Control"]) == (503, "30", "no-store")
            assert all(words in page.text for words in ("have not been saved", "an ambulance", 'href="tel:911"'))
    assert not Patient.objects.exists()
    assert not Allowance.objects.exists()
    assert client.post(clinic.form_path, form).status_code == 302
    assert Assessment.objects.get().answers["weight_kg"].unit == "lb"


def test_a_personal_form_can_be_sent_again_without_the_date_of_birth(client, person, nurse):
    patient = person(AT_RISK)
    [link] = personal_links.links_for(people=[patient.pk], by=nurse)
    form = phone_form(name="", born_year="", thirst_or_frequent_urination="yes", unintended_weight_loss="yes")
    with failing():
        page = client.post(link.path, form | {"pass": link.pass_for(form["key"])})
    assert page.status_code == 503
    assert "Speak to a doctor or nurse today" in page.text
    assert client.post(link.path, hidden_inputs(page.text) | {"go": "send"}).status_code == 302
    assert patient.assessments.count() == 2


def test_the_first_answer_still_sends_for_help_in_the_chosen_language(client, clinic):
    form = hidden_inputs(client.get(clinic.form_path, {"lang": "es"}).text) | {"very_unwell": "yes"}
    with failing():
        page = client.post(clinic.form_path, form).text
        forged = client.post(clinic.form_path, form | {"clinic": form["clinic"][1:]}).text
    assert all(words in page for words in ("no se han guardado", 'href="tel:911"', 'name="lang" value="es"'))
    assert ("ambulancia" in forged, "tel:" in forged) == (True, False)


def test_other_pages_and_the_api_answer_503_without_the_database(clinic, as_nurse, api):
    visitor = Client()
    visitor.raise_request_exception = as_nurse.raise_request_exception = api.raise_request_exception = False
    with failing():
        pages = [as_nurse.get("/"), visitor.get(clinic.form_path)]
        call = api.post("/api/v1/assessments/", {"answers": AT_RISK}, "application/json")
    assert {(response.status_code, response["Retry-After"]) for response in (*pages, call)} == {(503, "30")}
    assert all("not working just now" in page.text for page in pages)
    assert "Send this again" in call.json()["detail"]
    documented = visitor.get("/api/v1/schema/").json()["paths"]["/api/v1/assessments/"]["post"]["responses"]
    assert "Retry-After" in documented["503"]["headers"]
    with failing(ZeroDivisionError):
        assert as_nurse.get("/").status_code == 500
        assert "went wrong" in api.get("/api/v1/worklist/").json()["detail"]


@pytest.mark.parametrize("limits", [{}, {"login": None}])
def test_signing_in_on_a_full_disk_is_an_outage_and_not_too_many_tries(client, nurse, settings, monkeypatch, limits):
    settings.ACCOUNT_RATE_LIMITS = settings.ACCOUNT_RATE_LIMITS | limits
    monkeypatch.setattr(atomickit, "CACHE_LOCK_WAIT_TIMEOUT", 0)
    client.raise_request_exception = False
    with failing(statements="INSERT"):
        page = client.post(reverse("account_login"), {"login": "nurse", "password": "anything"})
    assert (page.status_code, "Too many" in page.text) == (503, False)
