"""Made-up people for the research questionnaires."""

import numpy as np
import pandas as pd

from predictor.clinical.crossover import clinical_values, judge_measurements
from predictor.clinical.questionnaires import RESEARCH
from predictor.clinical.terms import Guideline
from predictor.clinical.validator import validate
from tests.people import TODAY

# fmt: off
LOW = {
    "lifestyle": {
        "HighBP": "no", "HighChol": "no", "CholCheck": "yes", "BMI": "22", "Smoker": "no", "Stroke": "no",
        "HeartDiseaseorAttack": "no", "PhysActivity": "yes", "AnyHealthcare": "yes", "GenHlth": "excellent",
        "MentHlth": "0", "PhysHlth": "0", "Sex": "female", "Age": "3",
    },
    "pima": {
        "Pregnancies": "1", "Glucose": "88", "BloodPressure": "66", "SkinThickness": "20", "Insulin": "70",
        "BMI": "23", "DiabetesPedigreeFunction": "0.2", "Age": "24",
    },
    "lab_panel": {
        "Gender": "F", "AGE": "36", "Urea": "4.1", "Cr": "58", "HbA1c": "4.8", "Chol": "4.1", "TG": "1.0",
        "HDL": "1.4", "LDL": "2.2", "VLDL": "0.5", "BMI": "22",
    },
    "checkup": {
        "age_years": "30", "pulse_bpm": "66", "systolic_mmhg": "112", "diastolic_mmhg": "70", "height_cm": "170",
        "weight_kg": "64", "fasting_glucose_mg_dl": "88", "waist_cm": "78", "ldl_mg_dl": "105", "hdl_mg_dl": "60",
    },
}
HIGH = {
    "lifestyle": LOW["lifestyle"] | {"HighBP": "yes", "HighChol": "yes", "BMI": "39", "GenHlth": "poor",
                                     "PhysHlth": "30", "Age": "10", "HeartDiseaseorAttack": "yes"},
    "pima": LOW["pima"] | {"Glucose": "185", "BMI": "40", "Age": "48", "DiabetesPedigreeFunction": "0.9"},
    "lab_panel": LOW["lab_panel"] | {"AGE": "57", "HbA1c": "9.4", "BMI": "33"},
    "checkup": LOW["checkup"] | {"age_years": "62", "weight_kg": "98", "waist_cm": "112",
                                 "fasting_glucose_mg_dl": "190"},
}
# fmt: on


def checked(name, typed):
    return validate({n: str(v) for n, v in typed.items()}, today=TODAY, questionnaire=RESEARCH[name])


def predict(model, *typed, explain=False):
    questionnaire = model.questionnaire
    people = [checked(questionnaire.name, one) for one in typed]
    assert not any(person.problems for person in people)
    cases = [(p.answers, judge_measurements(clinical_values(questionnaire, p.answers), Guideline.ADA)) for p in people]
    return model.predict(cases, explain=explain)


def labelled(name, people, seed=0):
    """Each lies somewhere from `LOW` to `HIGH`, which decides their label. A tenth of one column is blank."""
    random = np.random.default_rng(seed)
    along, columns = random.random(people), {}
    for field in RESEARCH[name].inputs:
        low, high, own = LOW[name][field.name], HIGH[name][field.name], along + random.normal(0, 0.1, people)
        if field.choices:
            columns[field.name] = np.where(own > 0.5, high, low)
        else:
            values = (float(low) + own * (float(high) - float(low))) * random.normal(1, 0.04, people)
            columns[field.name] = values.clip(
                18 if field is RESEARCH[name].age else field.possible[0], field.possible[1]
            ).round(2)
    table = pd.DataFrame(columns)
    blank = next(field.name for field in RESEARCH[name].inputs if not field.required and not field.choices)
    table.loc[::10, blank] = np.nan
    if name == "lab_panel":
        return table.assign(CLASS=np.select([along > 0.6, along > 0.35], ["Y", "P"], "N"))
    return table.assign(diabetes=(along > 0.65).astype(int))
