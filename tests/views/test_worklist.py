import html
import re
import uuid
from datetime import UTC, date, datetime

import pytest
import time_machine
from django.urls import reverse

from diabetesapp.sealing import SEARCHES, seal
from predictor.actions import follow_up
from predictor.models import Clinic, Entry, worklist
from tests.people import AT_RISK, WELL

SOME_RISK = AT_RISK | {"weight_kg": "80", "waist_cm": "95"}


@pytest.fixture
def names(later, as_nurse):
    return lambda **filters: [one.name for one in as_nurse.post("/", filters, follow=True).context["page"].patients]


@pytest.fixture
def second_clinic(nurse):
    nurse.clinics.add(other := Clinic.objects.create(name="Vale", time_zone="Asia/Tokyo", emergency_number="119"))
    return other


def test_urgent_people_come_first_then_the_overdue_then_the_rest_by_risk(names, person, then, later, as_nurse):
    person(SOME_RISK, "Overdue")
    later(days=30)
    person(WELL, "Well")
    person(SOME_RISK, "Some risk")
    then(person(AT_RISK, "Booked"), "booked")
    person(AT_RISK, "Most risk")
    person(WELL | {"unintended_weight_loss": "yes"}, "Soon")
    person(WELL | {"systolic_mmhg": "190"}, "Today")
    person(WELL | {"very_unwell": "yes"}, "Emergency")
    assert names() == ["Emergency", "Today", "Soon", "Overdue", "Most risk", "Some risk", "Booked", "Well"]
    page = as_nurse.get("/")
    assert page.context["counts"] == (6, 1)
    whys = re.findall(r'class="why">([^<]*)', page.text)
    assert (len(whys), all(whys), whys[0]) == (8, True, "Very unwell")


def test_each_filter_finds_its_people(names, person, then, later, nurse, second_clinic):
    person(WELL, "Recalled")
    then(person(AT_RISK, "Lost result"), "booked")
    later(days=370)
    then(person(SOME_RISK, "Booked"), "booked")
    person(WELL, "Closed", clinic=second_clinic)
    follow_up.assign(patient=person(WELL | {"hba1c_percent": "11"}, "Mine"), to=nurse, by=nurse)
    steps = {
        "to_contact": ["Recalled"], "recall_due": ["Recalled"], "test_booked": ["Booked"], "closed": ["Closed"],
        "result_overdue": ["Lost result"], "overdue": ["Lost result"], "confirmation_due": ["Mine"], "result_in": [],
    }  # fmt: skip
    assert {step: names(step=step) for step in steps} == steps
    assert (names(severity="high"), names(assignee=nurse.pk), names(clinic=second_clinic.pk)) == (
        ["Mine"], ["Mine"], ["Closed"],
    )  # fmt: skip
    assert (names(band="high", step="overdue"), len(names(assignee="nobody"))) == (["Lost result"], 4)


@pytest.mark.parametrize("wrong", [{"step": "x"}, {"after": "1_2"}, {"moved": "x"}, {"clinic": "x"}, {"s": "é\x00"}])
def test_a_broken_address_says_what_to_do(as_nurse, wrong):
    response = as_nurse.get("/", wrong)
    assert (response.status_code, "Show everyone" in response.text) == (400, True)


@pytest.mark.parametrize("ending", ["declined", "moved", "died"])
def test_someone_who_has_left_is_off_every_list_and_still_in_the_records(names, person, then, later, as_nurse, ending):
    patient = person(AT_RISK, phone="555 0123")
    then(patient, ending)
    later(days=2000)
    assert names() == names(step="closed") == names(step="recall_due") == []
    assert as_nurse.get(reverse("planner")).context["plan"].waiting == 0
    assert as_nurse.get(reverse("invite_list"), {"s": seal("ada", SEARCHES)}).context["left_out"] == 1
    assert names(q="ada") == ["Ada Example"]


@pytest.mark.parametrize("filters", [{}, {"step": "overdue"}])
def test_paging_while_calls_are_recorded_skips_nobody_and_shows_nobody_twice(
    later, as_nurse, person, then, monkeypatch, filters
):
    monkeypatch.setattr(worklist, "PAGE", 3)
    people = [person(AT_RISK if number % 2 else SOME_RISK, f"Person {number}") for number in range(10)]
    later(days=30)
    page, seen = as_nurse.get("/", filters), []
    while True:
        seen += (shown := page.context["page"].patients)
        for patient, outcome in zip(shown, ("booked", "no_answer"), strict=False):
            then(patient, outcome)
        if not (following := re.search(r'id="next"[^>]* href="([^"]+)"', page.text)):
            break
        later(hours=7)  # so one of these pages is on the next day
        page = as_nurse.get("/" + html.unescape(following[1]))
    assert sorted(patient.pk for patient in seen) == sorted(patient.pk for patient in people)


def test_someone_who_joins_behind_the_reader_is_pointed_out(as_nurse, person, monkeypatch):
    monkeypatch.setattr(worklist, "PAGE", 1)
    person(SOME_RISK), person(SOME_RISK)
    after = as_nurse.get("/").context["next_page"]
    newcomer = person(AT_RISK, "Newcomer")
    notice = re.search(r'id="moved" href="([^"]+)"', as_nurse.get("/", {"after": after}).text)[1]
    assert as_nurse.get("/" + html.unescape(notice)).context["page"].patients == [newcomer]


def test_overdue_follows_each_clinics_own_day(names, person, second_clinic):
    with time_machine.travel(datetime(2026, 1, 1, 10, tzinfo=UTC)):  # the first of January in both
        person(AT_RISK, "Chicago"), person(AT_RISK, "Tokyo", clinic=second_clinic)
    with time_machine.travel(datetime(2026, 1, 30, 5, 30, tzinfo=UTC)):  # 23:30 on the due day in Chicago
        assert names(step="overdue") == ["Tokyo"]


@pytest.mark.parametrize(
    "typed",
    [
        "GARCIA josé", "garcia-lopez", "o’neill", "soren łuk", "(555) 010-0123", "+1 555 010 0123", "0123", "mrn 0042",
        "MRN-0042", "1961-04-03", "3/4/1961", "04.03.61", "3 April 1961", "Apr 3rd, 1961", "jose 3 apr 1961",
    ],
)  # fmt: skip
def test_search_finds_a_person_however_it_is_typed(names, person, typed):
    name = "José García López O'Neill Søren Luk"
    person(WELL, name, date_of_birth=date(1961, 4, 3), phone="555 010 0123", record_number="MRN/0042")
    person(WELL, "Jo Other", date_of_birth=date(1961, 4, 30), phone="555 777 8888")
    assert names(q=typed) == [name]


@pytest.mark.parametrize("typed", ["%", "_", "ada 5/5/1955", "nobody"])
def test_a_search_for_nobody_says_what_to_try(as_nurse, person, typed):
    person(WELL)
    assert "Nobody matches. Try" in as_nurse.post("/", {"q": typed}, follow=True).text


def test_what_is_searched_for_is_in_no_address_and_still_reaches_every_link(as_nurse, person, monkeypatch):
    monkeypatch.setattr(worklist, "PAGE", 1)
    ada, _, _ = (person(AT_RISK, name) for name in ("Ada Example", "Al Example", "Bo Other"))
    address = as_nurse.post("/", {"q": "example\x00", "band": "high"}).url
    page = as_nurse.get(address).text
    link = {name: html.unescape(href) for name, href in re.findall(r'id="(\w+)"[^>]* href="([^"]+)"', page)}
    merging = as_nurse.post(reverse("find_to_merge", args=[ada.pk]), {"q": "example"}).url
    assert [one for one in (address, merging, *re.findall(r'(?:href|hx-get)="([^"]+)', page)) if "example" in one] == []
    assert ('value="example"' in page, "band=high" in address) == (True, True)
    assert as_nurse.get("/" + link["next"]).context["next_page"] == ""
    assert as_nurse.get(link["export"]).context["count"] == as_nurse.get(link["invite"]).context["counts"]["all"] == 2
    assert [one.name for one in as_nurse.get(merging).context["found"]] == ["Al Example"]
    assert as_nurse.get(merging[:-9]).context["found"] == []
    assert as_nurse.post("/export/?s=broken", {"kind": "csv"}).status_code == 400
    assert as_nurse.post("/invite/?s=broken", {"how": "file"}).status_code == 400


def test_an_outcome_takes_two_taps_counts_once_and_leads_back_to_the_same_list(as_nurse, person):
    patient = person(AT_RISK, phone="+44 (20) 7946 0000")
    listed = as_nurse.get("/?band=high").text
    assert all(f'href="{kind}:+442079460000"' in listed for kind in ("tel", "sms"))
    address = re.search(r'id="outcome-\w+" href="([^"]+)"', listed)[1]
    assert 'value="booked"' in as_nurse.get(address).text
    for _ in range(2):
        done = as_nurse.post(address, {"key": uuid.UUID(int=1), "seen": 1, "outcome": "booked"})
    assert (done.url, Entry.objects.get(patient=patient).kind) == ("/?band=high", "booked")


@pytest.mark.parametrize("page", ["worklist", "programme", "ways_in", "active_card", "account_change_password"])
def test_every_staff_page_flags_an_urgent_result_until_it_is_acknowledged(as_nurse, person, page):
    patient = person(WELL | {"very_unwell": "yes"})
    assert "1 urgent, not acknowledged" in as_nurse.get(reverse(page)).text
    assert as_nurse.get(reverse("alerts"), {"shown": "1-0"}).status_code == 204
    as_nurse.post(reverse("acknowledge", args=[patient.pk, 1]))
    assert "not acknowledged" not in as_nurse.get(reverse(page)).text


@pytest.mark.parametrize("people", [1, 6])
def test_pages_take_the_same_queries_however_much_there_is(
    as_nurse, person, then, nurse, second_clinic, django_assert_num_queries, people
):
    everyone = [person(AT_RISK, **({"clinic": second_clinic} if number % 2 else {})) for number in range(people)]
    for patient in everyone:
        follow_up.assign(patient=patient, to=nurse, by=nurse)
        then(everyone[0], "no_answer", {"weight_kg": "103"})
    record = reverse("patient", args=[everyone[0].pk])
    pinned = {
        "/": 10, f"/?s={seal('ada', SEARCHES)}": 10, "/?severity=low&band=low": 7, record: 13 + (people > 1),
        "/programme/": 6, "/programme/planner/": 9,
    }  # fmt: skip
    as_nurse.get("/programme/")  # after a slow start, the first page also renews the session
    for address, queries in pinned.items():
        with django_assert_num_queries(queries):
            as_nurse.get(address)
