"""The bundles that record systems really send: long, repetitive, and not all of it usable."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from predictor.exchange.fhir import codes
from predictor.models import Assessment, Clinic, Patient
from tests.records import ADA, bundle, measured

BODY = (measured("8302-2", 160, "cm"), measured("29463-7", 70, "kg"))
PRESSURE = (measured("8480-6", 165, "mm[Hg]"), measured("8462-4", 112, "mm[Hg]"))


@pytest.fixture
def post(api):
    def post(*resources, query="", **patient):
        sent = bundle(*BODY, *resources, patient=ADA | patient)
        return api.post(f"/api/v1/fhir/{query}", json.dumps(sent), "application/fhir+json")

    return post


def ago(**span):
    return (timezone.now() - timedelta(**span)).isoformat(timespec="seconds")


def glucose(value, when="", **more):
    return measured("2345-7", value, "mg/dL", when, **more)


def concept(code, system=codes.SNOMED, **more):
    return {"coding": [{"system": system, "code": code, **more}]}


def condition(code, system=codes.SNOMED, **more):
    return {"resourceType": "Condition", "code": concept(code, system)} | more


def test_the_same_low_reading_later_that_day_is_a_new_emergency(post):
    for value, minutes in ((50, 5), (110, 4)):
        post(glucose(value, ago(minutes=minutes)))
    again = post(glucose(50, ago(minutes=1)))
    assert (again.status_code, again.json()["urgency"]) == (202, "emergency")


def test_an_emergency_of_the_last_day_raises_its_alert_among_any_number_of_later_readings(post):
    post(glucose(45, ago(hours=9)), *(glucose(100 + n, ago(minutes=5 * n + 2)) for n in range(40)))
    patient = Patient.objects.get()
    assert (patient.alert, patient.standing().last().answers.number("random_glucose_mg_dl")) == ("emergency", 100)


@pytest.mark.parametrize(
    ("resources", "urgency"),
    [
        ((condition("77386006"), *PRESSURE), "emergency"),
        ((measured("82810-3", valueCodeableConcept=concept("LA15173-0", codes.LOINC)), *PRESSURE), "emergency"),
        ((condition("72892002", onsetDateTime="2001-05"), *PRESSURE), "routine"),
        ((condition("77386006", clinicalStatus=concept("resolved")), *PRESSURE), "routine"),
        ((condition("44054006"), glucose(60)), "today"),
        ((condition("E11.9", "http://hl7.org/fhir/sid/icd-10-cm"), glucose(60)), "today"),
        ((condition("x") | {"code": {"text": "Type 2 diabetes mellitus"}}, glucose(60)), "today"),
        ((condition("x") | {"code": {"text": "Diabetes insipidus"}}, glucose(60), *PRESSURE), "routine"),
        ((condition("44054006", verificationStatus=concept("refuted")), glucose(60), *PRESSURE), "routine"),
        ((measured("2341-6", 700, "mg/dL"),), "emergency"),
        ((glucose(700, code=concept("2345-7", codes.LOINC_OID)),), "emergency"),
        ((measured("", 120, "mmol/mol", code=concept("999791000000106")),), "soon"),
        (({"resourceType": "DiagnosticReport", "contained": [glucose(700)]},), "emergency"),
        ((glucose(700, ago(hours=1)), glucose(90, "2015-03")), "emergency"),
        ((glucose(700, "2020-01-01T10:00:00Z"), glucose(700, "2020-01-01T10:00:00+00:00")), "soon"),
        ((glucose(700, status="corrected"), glucose(70, status="preliminary")), "emergency"),
    ],
)
def test_what_decides_urgency_is_read_wherever_it_is(post, resources, urgency):
    response = post(*resources)
    assert (response.status_code, response.json()["urgency"]) == (202, urgency)


@pytest.mark.parametrize(
    "unusable",
    [
        measured("1742-6") | {"valueQuantity": {"value": 5, "comparator": "<", "code": "U/L"}},
        measured("29463-7", 120, "[oz_av]", "1961-04-03"),
        measured("", 9, "U/g", code={"text": "Glucose-6-Phosphate dehydrogenase"}),
        measured("72166-2", valueCodeableConcept={"text": "Never smoker"}),
        measured("8867-4", 150, "/min", focus=[{"reference": "Patient/fetus"}]),
        measured("8280-0", 50, "cm", "1970-01-01"),
        condition("195967001"),
        measured("1558-6", when="2015-01-01", valueString="Hemolyzed"),
        measured("", 5, "mg/dL", code=concept("5797-6", codes.LOINC) | {"text": "Ketones"}),
    ],
)
def test_what_cannot_be_used_and_does_not_matter_is_named_and_left_out(post, unusable):
    found = post(unusable, telecom=[{"system": "phone", "value": "555 0123 ext. 12"}]).json()
    assert (set(found["answers"]), len(found["ignored"])) == ({"age_years", "sex", "height_cm", "weight_kg"}, 2)


@pytest.mark.parametrize(
    ("resources", "words", "urgency"),
    [
        ((measured("41653-7", dataAbsentReason=concept("positive-infinity")),), "not an exact", "emergency"),
        (
            (measured("", 13, "%", code={"text": "GHB", **concept("1", display="Glycated hemoglobin")}),),
            "not known",
            None,
        ),
        ((measured("", code={"text": "Blood glucose"}, valueString="700 mg/dL"),), "not known", None),
        ((glucose(700), glucose(90, subject={"identifier": {"value": "OTHER"}})), "not its Patient", "emergency"),
        ((glucose(700, ago(hours=1)), glucose(90, "soon")), "not a real date", "emergency"),
        ((measured("14749-6", 35, "mmol/L"), glucose(100)), "same time", "emergency"),
    ],
)
def test_a_refusal_still_gives_the_urgency(post, resources, words, urgency):
    response = post(*resources)
    assert (response.status_code, response.json()["urgency"], words in response.text) == (400, urgency, True)


def test_a_mistake_in_the_address_does_not_hide_an_emergency(post, nurse):
    assert post(glucose(700), query="?_format=json").status_code == 202
    assert post(glucose(700), query="?x=1").json() == {"x": ["There is no such key."], "urgency": "emergency"}
    nurse.clinics.add(Clinic.objects.create(name="Vale", time_zone="UTC", emergency_number="112"))
    assert post(glucose(700)).json()["urgency"] == "emergency"


@pytest.mark.parametrize(
    ("value", "days", "status"), [(6.8, 9, "entered-in-error"), (6.8, 4, "corrected"), (5.1, 9, "amended")]
)
def test_a_result_that_its_sender_takes_back_must_be_withdrawn_here_too(api, post, later, value, days, status):
    first = post(measured("4548-4", 6.8, "%", ago(days=9)[:10])).json()["id"]
    change = measured("4548-4", value, "%", ago(days=days)[:10], status=status)
    assert first in post(change).json()["answers"]["hba1c_percent"][0]
    api.post(f"/api/v1/assessments/{first}/in-error/")
    assert post(change, measured("8867-4", 70, "/min")).status_code == 202
    assert Patient.objects.get().standing().last().result.outcome.findings.confirmation != "two_tests"


def test_a_withdrawn_value_does_not_come_back_with_the_next_bundle(api, post):
    wrong = glucose(700, ago(hours=1))
    api.post(f"/api/v1/assessments/{post(wrong).json()['id']}/in-error/")
    answers = post(wrong, measured("8867-4", 70, "/min")).json()["answers"]
    assert set(answers) == {"age_years", "sex", "height_cm", "weight_kg", "pulse_bpm"}


def test_one_person_has_one_record_whichever_identifier_comes_first(post):
    ours, theirs = ({"system": f"urn:{name}", "value": name} for name in ("h1", "x2"))
    social = {"system": "http://hl7.org/fhir/sid/us-ssn", "value": "999-12-3456"}
    post(identifier=[social, ours])
    assert post(glucose(90), identifier=[theirs, ours]).status_code == 202
    assert Patient.objects.get().record_number == "h1"
    assert "name or a birthDate" in post(glucose(99), identifier=[ours], name=[], birthDate=None).text
    for value in (90, 95):
        post(glucose(value), identifier=[], name=[{"text": "Bo"}])
    assert (Patient.objects.count(), Assessment.objects.count()) == (2, 4)


def test_a_pregnancy_ends_and_a_wrong_diagnosis_is_not_left_standing(post):
    pregnancy = condition("77386006", onsetDateTime=ago(days=100))
    post(pregnancy, condition("44054006"))
    assert post(pregnancy | {"abatementDateTime": ago(days=60)}, *PRESSURE).json()["urgency"] == "routine"
    assert "withdraws a value" in post(condition("44054006", verificationStatus=concept("refuted"))).text


def test_a_test_that_is_issued_twice_is_one_test(post):
    post(measured("4548-4", 7, "%", status="preliminary", issued=ago(days=3)))
    assert post(measured("4548-4", 7, "%", issued=ago(days=1))).status_code == 200


def test_a_correction_or_withdrawal_is_matched_to_its_own_value(post, clinic):
    older, newer = (measured("4548-4", 7, "%", ago(days=days)) for days in (50, 2))
    post(older, glucose(700, str(clinic.today())))
    assert post(older, newer | {"status": "amended"}).status_code == 202
    assert "withdraws a value" in post(older, newer | {"status": "entered-in-error"}).text
    assert "corrects a value" in post(glucose(100, str(clinic.today()), status="corrected")).text
