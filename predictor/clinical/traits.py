"""The traits by which groups of people are compared: a model's subgroups, a clinic and the training data."""

from collections.abc import Callable

from .answers import Answers
from .catalogue import AGE, SCREENING

Trait = Callable[[Answers], bool]


def _choices(name: str) -> dict[str, Trait]:
    return {label: _chose(name, choice) for choice, label in SCREENING.by_name[name].choices.items()}


def _chose(name: str, choice: str | None) -> Trait:
    return lambda answers: answers.choice(name) == choice


def _aged(first: int, under: int) -> Trait:
    return lambda answers: first <= answers[AGE].standard < under


NO_ETHNICITY = "Ethnicity not known"
SUBGROUPS: dict[str, Trait] = {
    **_choices("sex"),
    "Under 40": _aged(0, 40),
    "40 to 59": _aged(40, 60),
    "60 and over": _aged(60, 200),
    **_choices("ethnicity"),
    NO_ETHNICITY: _chose("ethnicity", None),
}
# A patient's row holds these as bits, in this order. A change here needs a migration that refreshes the rows.
TRAITS = SUBGROUPS | {
    "BMI from 30": lambda answers: (answers.bmi or 0) >= 30,
    "Diabetes in close family": _chose("family_diabetes", "yes"),
    "High blood pressure": _chose("high_blood_pressure", "yes"),
    "Earlier prediabetes": _chose("prediabetes_history", "yes"),
}
BITS = {label: 1 << place for place, label in enumerate(TRAITS)}
# Changes that must never lower a chance.
WORSE = {
    "family_diabetes": "Diabetes in close family",
    "high_blood_pressure": "High blood pressure",
    "high_cholesterol": "High cholesterol",
    "heart_disease_or_stroke": "Heart disease or a stroke",
    "prediabetes_history": "Earlier prediabetes",
    "gestational_diabetes": "Diabetes in a pregnancy",
    "active": "No exercise",
    "general_health": "Worse general health",
    "weight_kg": "More weight",
    "waist_cm": "A larger waist",
    "random_glucose_mg_dl": "A higher random glucose",
}


def as_bits(answers: Answers) -> int:
    return sum(BITS[label] for label, holds in TRAITS.items() if holds(answers))
