"""Made-up people for the tests."""

import os
import random
import uuid
from datetime import date
from pathlib import Path

from predictor.clinical.validator import validate
from tests.service import ROOT

DATASETS = Path(os.environ.get("DIABETESAPP_DATASETS") or ROOT.parent / "shared/data").resolve()
TODAY = date(2026, 6, 15)
WELL = {"age_years": "28", "sex": "female", "height_cm": "165", "weight_kg": "58"}
AT_RISK = {
    "age_years": "62", "sex": "male", "height_cm": "172", "weight_kg": "104", "waist_cm": "118",
    "ethnicity": "hispanic", "family_diabetes": "yes", "high_blood_pressure": "yes", "active": "no",
}  # fmt: skip


def checked(base=WELL, **changes):
    return validate(base | {name: str(value) for name, value in changes.items()}, today=TODAY)


def answers(base=WELL, **changes):
    result = checked(base, **changes)
    assert not result.problems
    return result.answers


def phone_form(**changes):
    """What the last page of the phone form sends."""
    return {
        "key": uuid.uuid4().hex, "step": "check", "go": "send", "very_unwell": "no", "consent": "yes",
        "name": "Ada Example", "born_day": "3", "born_month": "4", "born_year": str(date.today().year - 50),
        "sex": "female", "height": "165", "weight": "70",
        "seen": "very_unwell sex known_diabetes pregnant thirst_or_frequent_urination unintended_weight_loss "
        "height weight waist highest_weight family_diabetes high_blood_pressure high_cholesterol "
        "heart_disease_or_stroke prediabetes_history gestational_diabetes other_reason_to_test "
        "active smoking general_health ethnicity",
    } | changes  # fmt: skip


def labelled_csv(rows, seed):
    """People whose HbA1c rises with age and weight."""
    chance = random.Random(seed)
    lines = ["age_years,sex,height_cm,weight_kg,hba1c_percent"]
    for _ in range(rows):
        age, weight = chance.randint(20, 80), chance.uniform(50, 130)
        hba1c = 5.6 + (age - 50) / 40 + (weight - 90) / 50 + chance.gauss(0, 0.4)
        lines.append(
            f"{age},{chance.choice(['female', 'male'])},{chance.uniform(155, 190):.1f},{weight:.1f},{hba1c:.1f}"
        )
    return "\n".join(lines)
