"""The fixed vocabulary of a result. The values are part of the API and of `score`."""

from enum import IntEnum, StrEnum
from functools import cached_property


class Ranked(StrEnum):
    """Members are declared from mildest to worst. Compare their `rank`, never the strings."""

    @cached_property
    def rank(self) -> int:
        return list(type(self)).index(self)


class Path(StrEnum):
    UNDER_18 = "under_18"
    PREGNANT = "pregnant"
    KNOWN_DIABETES = "known_diabetes"
    SCREENING = "screening"


class Urgency(Ranked):
    NONE = "none"
    ROUTINE = "routine"
    SOON = "soon"
    TODAY = "today"
    EMERGENCY = "emergency"


class Glycaemia(Ranked):
    NORMAL = "normal"
    PREDIABETES = "prediabetes_range"
    DIABETES = "diabetes_range"


class Diagnosis(IntEnum):
    """A training label, and the order of a model's probabilities. Most data has only the first two."""

    NONE = 0
    DIABETES = 1
    PREDIABETES = 2


class Confirmation(StrEnum):
    """Whether a result in the diabetes range is enough for a clinician to diagnose on."""

    NEEDED = "needed"
    TWO_TESTS = "two_tests"
    WITH_SYMPTOMS = "with_symptoms"


class Band(Ranked):
    LOW = "low"
    RAISED = "raised"
    HIGH = "high"


class Severity(Ranked):
    LOW = "low"
    MODERATE = "moderate"
    HIGH = "high"


class Basis(StrEnum):
    MEASURED = "measured"
    PROVISIONAL = "provisional"


class Change(StrEnum):
    """What a patient could change."""

    LIGHTER_5 = "weight_5_percent_less"
    LIGHTER_10 = "weight_10_percent_less"
    ACTIVE = "active"


class Guideline(StrEnum):
    """Whose limits a clinic uses for prediabetes."""

    ADA = "ada"
    WHO = "who"


# What a model is measured with, by the names that its stored figures use.
TIERS = {
    "required": "Four required answers",
    "phone": "Phone answers",
    "vitals": "With vitals",
    "labs": "With vitals and labs",
    "random_glucose": "With a random glucose",
}
CALIBRATED_ON = {
    "both_tests": "people with both an HbA1c and a fasting glucose",
    "everyone": "everyone, though one test alone misses some cases",
}
