"""The API's counterparts of the pages, and FHIR."""

import random

from ..people import a_birth_date, a_name, real_people
from .measuring import repeated
from .pages import FEW, SAMPLES

TITLE = "API: median, longest"
FLAT = True
LOINC = {"height_cm": ("8302-2", "cm"), "weight_kg": ("29463-7", "kg"), "hba1c_percent": ("4548-4", "%")}


def as_bundle(person):
    patient = {
        "resourceType": "Patient",
        "identifier": [{"value": f"F{random.getrandbits(40)}"}],
        "name": [{"text": a_name()}],
        "gender": person["sex"],
        "birthDate": str(a_birth_date(person)),
    }
    observations = [
        {
            "resourceType": "Observation",
            "status": "final",
            "code": {"coding": [{"system": "http://loinc.org", "code": code}]},
            "valueQuantity": {"value": float(person[name]), "code": unit},
        }
        for name, (code, unit) in LOINC.items()
        if name in person
    ]
    entries = [{"resource": one} for one in (patient, *observations)]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def in_a_clinic(clinic):
    def getting(paths, holding):
        def get(path):
            assert holding in clinic.call("GET", path), path

        return repeated(get, (paths * SAMPLES)[:SAMPLES])

    def posting(calls, expected, **kind):
        return repeated(lambda call: clinic.call("POST", *call, expected, **kind), calls)

    def paging(first):
        paths = [first]

        def turn(_):
            page = clinic.api(paths[-1])
            assert page["results"]
            paths.append((page["next"] or first).rpartition("/api/v1/")[2])

        return repeated(turn, range(SAMPLES))

    people = clinic.some_patients(SAMPLES)
    records = [f"patients/{one['id']}/" for one in people]
    assessments = [f"assessments/{clinic.result(person)['id']}/" for person in real_people(FEW)]
    for name in ("worklist/", "worklist/?band=high", "patients/", "assessments/"):
        yield f"`GET {name}`, page after page", paging(name)
    yield "`GET patients/?q=`", getting([f"patients/?q={one['date_of_birth']}" for one in people], b'"name"')
    yield "`GET patients/ID/`", getting(records, b'"latest_assessment"')
    yield "`GET assessments/ID/`", getting(assessments, b'"factors"')
    yield "`GET assessments/ID/chart.svg`", getting([f"{path}chart.svg" for path in assessments], b"<svg")
    yield "`GET models/`", getting(["models/"], b'"metrics"')
    yield "`GET models/monitor/`", getting(["models/monitor/"], b'"tested"')
    yield "`GET training-data/`", getting(["training-data/"], b'"cases"')
    yield "`GET patients/ID/export.zip`", getting([f"{path}export.zip" for path in records], b"PK")
    yield "FHIR out", getting([f"{path}fhir/" for path in assessments], b"RiskAssessment")
    bundles = [("fhir/", as_bundle(person)) for person in real_people(SAMPLES)]
    yield "FHIR in", posting(bundles, 202, kind="application/fhir+json")
    yield "Recording a call", posting([(f"{path}calls/", {"outcome": "no_answer"}) for path in records], 201)
    results = [{"patient": one["id"], "answers": {"hba1c_percent": random.randint(50, 70) / 10}} for one in people]
    yield "Adding a blood result", posting([("assessments/", body) for body in results], 202)
    yield "`DELETE patients/ID/`", repeated(lambda path: clinic.call("DELETE", path, expected=204), records[:FEW])
