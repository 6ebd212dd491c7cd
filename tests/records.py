"""Made-up FHIR resources, as a record system sends them."""

from predictor.exchange.fhir import codes

ADA = {
    "resourceType": "Patient",
    "id": "p1",
    "identifier": [{"value": "999"}, {"type": {"coding": [{"code": "MR"}]}, "value": "R1"}],
    "name": [{"use": "maiden", "family": "Before"}, {"use": "official", "family": "Example", "given": ["Ada", "M"]}],
    "telecom": [{"system": "phone", "value": "555 0123"}],
    "gender": "female",
    "birthDate": "1961-04-03",
}


def measured(loinc, value=None, unit="", when="", **more):
    observation = {"resourceType": "Observation", "status": "final", "subject": {"reference": "Patient/p1"}}
    observation["code"] = {"coding": [{"system": codes.LOINC, "code": loinc}]}
    observation |= {"valueQuantity": {"value": value, "system": codes.UCUM, "code": unit}} if unit else {}
    return observation | ({"effectiveDateTime": when} if when else {}) | more


def bundle(*observations, patient=ADA):
    return {
        "resourceType": "Bundle",
        "type": "collection",
        "entry": [{"resource": one} for one in (patient, *observations)],
    }
