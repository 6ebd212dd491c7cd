"""Lists, records and follow-up through the API, and what all its calls share."""

from datetime import timedelta

import pytest
from django.utils import timezone

from predictor.api.worklist import ListFilter
from predictor.forms.lists import WorklistFilter
from predictor.models import Entry
from tests.people import AT_RISK, WELL

ROOT = "/api/v1/"


@pytest.fixture
def send(api):
    def send(path, body=None, method="post", key=""):
        return getattr(api, method)(ROOT + path, body or {}, "application/json", headers={"Idempotency-Key": key})

    return send


def every_page(api, address, between=lambda page: None):
    pages = []
    while address:
        pages.append(api.get(address).json())
        between(pages[-1])
        address = pages[-1]["next"]
    return pages


@pytest.mark.parametrize("path", ["patients/", "assessments/"])
def test_a_list_is_paged_newest_first_while_it_grows(api, assess, path):
    made = [assess(WELL) for _ in range(5)]
    pages = every_page(api, f"{ROOT}{path}?limit=2", lambda page: assess(WELL))
    wanted = [str(one.patient_id if path == "patients/" else one.pk) for one in reversed(made)]
    assert ([row["id"] for page in pages for row in page["results"]], len(pages)) == (wanted, 3)


def test_lists_are_filtered(api, person, then, later):
    jose = person(WELL, "José García", record_number="R1")
    later(days=1)
    since, other = timezone.now().isoformat(), person(AT_RISK, record_number="R10")
    then(other, {"pulse_bpm": "70"})

    def found(query, key="id"):
        return [row[key] for row in api.get(ROOT + query).json()["results"]]

    assert found("patients/?q=jose") == found("patients/?record_number=R1") == [str(jose.pk)]
    assert found(f"patients/?created_since={since}") == found("worklist/?band=high", "patient") == [str(other.pk)]
    assert found(f"assessments/?patient={other.pk}", "patient") == [str(other.pk)] * 2
    assert found("assessments/?entered_in_error=true") == found("assessments/?questionnaire=pima") == []


@pytest.mark.parametrize(
    ("query", "key"),
    [
        ("patients/?nme=ada", "nme"), ("patients/?limit=0", "limit"), ("patients/?cursor=cD1hYmM=", "cursor"),
        ("assessments/?patient=7", "patient"), ("worklist/?band=purple", "band"), ("worklist/?cursor=x", "cursor"),
        ("worklist/?assignee=7", "assignee"), ("worklist/export.csv?identifying=maybe", "identifying"),
    ],
)  # fmt: skip
def test_a_wrong_filter_is_refused_by_name(api, query, key):
    response = api.get(ROOT + query)
    assert (response.status_code, list(response.json())) == (400, [key])


def test_the_worklist_takes_the_pages_filters(nurse):
    assert set(ListFilter().fields) == set(WorklistFilter({}, nurse).fields) - {"after", "s"}


def test_the_worklist_is_worst_first_and_repeats_nobody_while_calls_are_recorded(api, person, send):
    people = [person(AT_RISK | {"weight_kg": str(kg)}) for kg in (130, 120, 110, 100)]
    people.insert(0, person(WELL | {"unintended_weight_loss": "yes"}))

    def call_them(page):
        for row in page["results"]:
            assert send(f"patients/{row['patient']}/calls/", {"outcome": "booked"}).status_code == 201

    pages = every_page(api, f"{ROOT}worklist/?limit=2", call_them)
    rows = [row for page in pages for row in page["results"]]
    assert [row["patient"] for row in rows] == [str(one.pk) for one in people]
    assert (rows[0]["urgency"], rows[0]["due"], rows[1]["p_diabetes"]) == (
        "soon",
        str(people[0].due),
        people[1].p_diabetes,
    )
    assert {row["step"] for row in api.get(pages[-1]["moved"]).json()["results"]} == {"test_booked"}


def test_calls_and_notes_are_recorded_once_listed_and_undone(api, person, send, clinic):
    path = f"patients/{person(AT_RISK).pk}/"
    booked = {"outcome": "booked", "on": str(clinic.today() + timedelta(3))}
    call = send(f"{path}calls/", booked, key="1").json()
    assert send(f"{path}calls/", booked, key="1").json() == call
    send(f"{path}notes/", {"text": "Prefers mornings"})
    assert api.get(f"{ROOT}{path}calls/").json() == {"results": [call], "next": None}
    assert api.get(f"{ROOT}{path}notes/").json()["results"][0]["text"] == "Prefers mornings"
    assert api.get(ROOT + path).json()["step"] == "test_booked"
    assert send(f"entries/{call['id']}/undo/").json()["entered_in_error"]
    assert api.get(ROOT + path).json()["step"] == "to_contact"
    for body, key in (
        ({"outcome": "no_further_action"}, "text"),
        (booked | {"on": "2999-01-01"}, "on"),
        ({}, "outcome"),
    ):
        assert list(send(f"{path}calls/", body).json()) == [key]
    assert Entry.objects.count() == 2


def test_what_was_not_seen_is_neither_settled_nor_acknowledged(api, person, then, send):
    path = f"patients/{(patient := person(WELL)).pk}/"
    seen = {"seen": api.get(ROOT + path).json()["seen"]}
    then(patient, {"very_unwell": "yes"})
    assert send(f"{path}calls/", {"outcome": "told"} | seen).status_code == 409
    assert send(f"{path}acknowledge/", seen).json()["alert"] == "emergency"
    assert send(f"{path}acknowledge/").json()["alert"] is None


def test_a_diagnosis_needs_grounds_unless_the_tests_confirm_it(person, send):
    one, two = (
        person(WELL | {"hba1c_percent": "7"}),
        person(WELL | {"hba1c_percent": "7", "fasting_glucose_mg_dl": "140"}),
    )
    assert list(send(f"patients/{one.pk}/diagnosis/").json()) == ["grounds"]
    assert send(f"patients/{two.pk}/diagnosis/").json()["path"] == "known_diabetes"


def test_a_record_is_corrected_assigned_and_merged(api, person, send, nurse):
    one, two = person(WELL, phone="555 0123"), person(WELL, record_number="R2")
    path = f"patients/{one.pk}/"
    changed = send(path, {"email": "a@example.org", "assignee": str(nurse.pk)}, "patch").json()
    assert (changed["email"], changed["phone"], changed["assignee"]) == ("a@example.org", "555 0123", str(nurse.pk))
    assert (changed["date_of_birth"], changed["likely_duplicates"]) == (str(one.date_of_birth), [str(two.pk)])
    wrong = {"record_number": "R2", "date_of_birth": "2999-01-01", "language": "xx"}
    assert set(send(path, wrong, "patch").json()) == set(wrong)
    assert send(f"{path}merge/", {"other": str(two.pk)}).json()["record_number"] == "R2"
    assert api.get(f"{ROOT}patients/{two.pk}/").json()["id"] == str(one.pk)


def test_a_result_can_be_dated_and_withdrawn(person, send, clinic):
    body = {"patient": str(person(WELL).pk), "answers": {"hba1c_percent": 8}}
    assert list(send("assessments/", body | {"measured_on": "2999-01-01"}).json()) == ["measured_on", "urgency"]
    assert send("assessments/", body | {"date": "2020-01-01"}).json() == {
        "date": ["There is no such key."],
        "urgency": "soon",
    }
    sent = send("assessments/", body | {"measured_on": str(day := clinic.today() - timedelta(10))}).json()
    assert (sent["answers"]["hba1c_percent"]["value"], sent["answers"]["hba1c_percent"]["at"][:10] >= str(day)) == (
        "8",
        True,
    )
    assert send(f"assessments/{sent['id']}/in-error/").json()["entered_in_error"]


def test_calls_and_files_are_limited_by_the_minute(api, settings):
    settings.API_CALLS_PER_MINUTE = 5
    assert [api.get(f"{ROOT}worklist/export.csv").status_code for _ in range(2)] == [200, 429]
    responses = [api.get(f"{ROOT}clinics/") for _ in range(4)]
    assert [response.status_code for response in responses] == [200, 200, 200, 429]
    assert 0 < int(responses[-1]["Retry-After"]) <= 60


def test_a_token_revokes_itself_and_every_error_is_json(api, send):
    assert "no such call" in api.get(f"{ROOT}patients/7/").json()["detail"]
    assert "nested" in api.post(f"{ROOT}assessments/", "[" * 100_000, "application/json").json()["detail"]
    assert "limit" in send("assessments/", {"patient": "x" * 3_000_000}).json()["detail"]
    assert [send("token/", method="delete").status_code for _ in range(2)] == [204, 401]
