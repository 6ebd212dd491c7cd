import json
from datetime import timedelta

import pytest
from fhir.resources.R4B.bundle import Bundle

from predictor.actions import corrections
from predictor.clinical.catalogue import SCREENING
from predictor.exchange.fhir import codes
from predictor.models import Assessment, Clinic, Patient
from tests.people import AT_RISK
from tests.records import ADA, bundle, measured

URL = "/api/v1/fhir/"
BODY = (measured("8302-2", 63, "[in_i]"), measured("29463-7", 95000, "g"))
EVERYTHING = {name: next(iter(field.choices)) for name, field in SCREENING.by_name.items() if field.choices} | {
    "age_years": "50", "height_m": "1.62", "weight_st_lb": "13 st 2", "waist_in": "40", "highest_weight_lb": "200",
    "very_unwell": "no", "known_diabetes": "no", "pregnant": "no", "random_glucose_mmol_l": "8.1",
    "hba1c_mmol_mol": "44", "fasting_glucose_mg_dl": "99", "ogtt_2h_mmol_l": "7", "ketones_mmol_l": "0",
    "systolic_mmhg": "135", "diastolic_mmhg": "85", "pulse_bpm": "70", "total_cholesterol_mmol_l": "5.2",
    "hdl_mg_dl": "45", "triglycerides_mg_dl": "150", "alt_u_l": "30", "ast_u_l": "25", "ggt_u_l": "40",
    "creatinine_umol_l": "80", "uric_acid_mg_dl": "5.5",
}  # fmt: skip


@pytest.fixture
def post(api):
    return lambda sent, query="": api.post(URL + query, json.dumps(sent), "application/fhir+json")


@pytest.fixture
def get(api):
    def get(assessment):
        response = api.get(f"/api/v1/assessments/{assessment.pk}/fhir/", headers={"Accept": "application/fhir+json"})
        assert response["Content-Type"] == "application/fhir+json"
        Bundle.model_validate_json(response.content)
        assert not [empty for empty in ("null", '""', "[]", "{}") if empty in response.text]
        return json.loads(response.content)

    return get


def resources(given, kind):
    return [entry["resource"] for entry in given["entry"] if entry["resource"]["resourceType"] == kind]


def test_every_loinc_code_has_its_check_digit():
    for code in (*codes.FIELD_OF, codes.PRESSURE_PANEL):
        digits = [int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(code.replace("-", "")))]
        assert sum(digit // 10 + digit % 10 for digit in digits) % 10 == 0, code


def test_a_bundle_has_the_standards_shapes_and_a_percentage(person, get):
    patient = person(EVERYTHING, record_number="R1", phone="555 0123")
    given = get(patient.assessments.get())
    observed = {one["code"]["coding"][0]["code"]: one for one in resources(given, "Observation")}
    quantities = {code: (q["value"], q["code"]) for code, one in observed.items() if (q := one.get("valueQuantity"))}
    assert quantities.items() >= {
        "8302-2": (162, "cm"), "29463-7": (184, "[lb_av]"), "8280-0": (40, "[in_i]"), "8867-4": (70, "/min"),
        "59261-8": (44, "mmol/mol"), "14682-9": (80, "umol/L"), "14743-9": (8.1, "mmol/L"), "104816-4": (0, "mmol/L"),
    }.items()  # fmt: skip
    parts = [
        (one["code"]["coding"][0]["code"], one["valueQuantity"]["code"]) for one in observed["85354-9"]["component"]
    ]
    assert parts == [("8480-6", "mm[Hg]"), ("8462-4", "mm[Hg]")]
    assert observed["85354-9"]["category"][0]["coding"][0]["code"] == "vital-signs"
    (risk,), urls = resources(given, "RiskAssessment"), [entry["fullUrl"] for entry in given["entry"]]
    assert (risk["status"], risk["prediction"][0]["probabilityDecimal"]) == (
        "final",
        pytest.approx(100 * patient.p_diabetes),
    )
    assert [risk["subject"]["reference"], *(one["reference"] for one in risk["basis"])] == urls[:-1]
    assert len(set(urls)) == len(urls)


def test_a_bundle_says_when_it_is_unfinished_withdrawn_or_only_research(api, assess, get, nurse):
    assessment = assess(AT_RISK | {"very_unwell": "yes"})
    (risk,) = resources(get(assessment), "RiskAssessment")
    assert (risk["status"], "prediction" in risk, "emergency" in risk["mitigation"]) == ("preliminary", False, True)
    corrections.mark_in_error(assessment=assessment, by=nurse)
    assert {entry["resource"].get("status") for entry in get(assessment)["entry"][1:]} == {"entered-in-error"}
    answers = {"Glucose": 120, "BMI": 30, "Age": 40, "Pregnancies": 1}
    api.post(
        "/api/v1/assessments/",
        {"patient": {"name": "A"}, "answers": answers, "questionnaire": "pima"},
        "application/json",
    )
    assert codes.LOINC not in str(get(Assessment.objects.get(questionnaire="pima")))


def test_our_own_bundle_gives_the_same_result_elsewhere_and_adds_nothing_here(person, get, post, score, nurse, clinic):
    original = person(EVERYTHING).assessments.get()
    nurse.clinics.add(other := Clinic.objects.create(name="Vale", time_zone="UTC", emergency_number="112"))
    given = get(original)
    assert "clinic" in post(given).json()
    here, there = post(given, f"?clinic={clinic.pk}"), post(given, f"?clinic={other.pk}")
    score()
    assert (there.status_code, there.json()["ignored"]) == (202, ["RiskAssessment"])
    assert Assessment.objects.get(pk=there.json()["id"]).result.numbers == original.result.numbers
    assert (here.status_code, here.json()["id"]) == (200, str(original.pk))


def test_a_record_systems_bundle_starts_an_assessment_and_a_later_one_adds_to_it(post, clinic):
    def ago(days):
        return str(clinic.today() - timedelta(days))

    pressure = measured("85354-9") | {
        "component": [measured("8480-6", 150, "mm[Hg]"), measured("8462-4", 80, "mm[Hg]")]
    }
    smoking = measured("72166-2") | {
        "valueCodeableConcept": {"coding": [{"system": codes.SNOMED, "code": "449868002"}]}
    }
    sent = bundle(
        *BODY, pressure, smoking, measured("29463-7", 60, "kg", ago(900)), measured("718-7", 13, "g/dL"),
        measured("17856-6", 6.9, "%", f"{ago(3)}T09:30:00Z"), measured("4548-4", 6.7, "%", ago(20)),
        measured("2345-7", 700, "mg/dL", ago(30)), measured("1558-6", 400, "mg/dL", status="entered-in-error"),
    )  # fmt: skip
    Bundle.model_validate(sent | {"entry": sent["entry"][:3]})
    first = post(sent).json()
    values = {column: one["value"] for column, one in first["answers"].items() if column != "age_years"}
    assert values == {
        "sex": "female", "height_in": "63", "weight_kg": "95", "systolic_mmhg": "150", "diastolic_mmhg": "80",
        "smoking": "current", "hba1c_percent": "6.9",
    }  # fmt: skip
    assert (first["urgency"], len(first["ignored"])) == ("soon", 2)
    patient = Patient.objects.get()
    assert (patient.name, patient.record_number, patient.phone) == ("Ada M Example", "R1", "555 0123")
    assert patient.standing().last().result.outcome.findings.confirmation == "two_tests"
    assert post(sent).status_code == 200
    later = post(bundle(measured("41653-7", 320, "mg/dL"))).json()
    assert (later["patient"], later["urgency"]) == (str(patient.pk), "today")
    assert patient.standing().last().answers["random_glucose_mg_dl"].finger_prick


def test_a_patient_with_no_identifier_is_made_once(post):
    sent = bundle(*BODY, patient=ADA | {"identifier": []})
    assert [post(sent).status_code for _ in range(2)] == [202, 200]
    assert Assessment.objects.count() == 1


ABOVE = {"value": 600, "comparator": ">", "code": "mg/dL"}


@pytest.mark.parametrize(
    ("sent", "words", "urgency"),
    [
        ([], "Send a FHIR Bundle", None),
        (bundle(ADA | {"id": "p2"}), "exactly one Patient", None),
        (bundle(*BODY, patient=ADA | {"deceasedBoolean": True}), "died", None),
        (bundle(*BODY, patient=ADA | {"gender": "unknown"}), "'sex'", None),
        (bundle(*BODY, patient=ADA | {"birthDate": "1961"}), "not a real date", None),
        (bundle(*BODY, measured("4548-4", 7, "%") | {"subject": {"reference": "Patient/2"}}), "not its Patient", None),
        (bundle(*BODY, measured("2345-7", 7, "g/L")), "should be mg/dL or mmol/L", None),
        (bundle(*BODY, measured("2345-7", "7", "mmol/L")), "with a number", None),
        (bundle(*BODY, measured("2345-7") | {"valueQuantity": ABOVE}), "not an exact value", "emergency"),
        (bundle(*BODY, measured("2345-7", 400, "mg/dL", "2999-01-01")), "future", "today"),
        (bundle(*BODY, measured("4548-4", 7, "%"), measured("4548-4", 5, "%")), "same time", "soon"),
        (bundle(*BODY, measured("1-8", 300, "mg/dL", code={"text": "Blood glucose"})), "code is not known", None),
    ],
)
def test_a_bundle_that_cannot_be_trusted_is_refused_with_the_reason(post, sent, words, urgency):
    response = post(sent)
    assert (response.status_code, response.json()["urgency"], Patient.objects.count()) == (400, urgency, 0)
    assert words in str(response.json())
