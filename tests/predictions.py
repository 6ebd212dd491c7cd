"""Asking a model about made-up people."""

from hypothesis import strategies as st

from predictor.clinical.findings import judge
from predictor.ml.layout import RISK_FLAGS
from tests.people import answers

YES_NO = st.sampled_from(["yes", "no", ""])
people = st.fixed_dictionaries(
    {
        "age_years": st.integers(18, 110),
        "sex": st.just("female"),
        "height_cm": st.integers(140, 200),
        "weight_kg": st.integers(45, 250),
        **dict.fromkeys(RISK_FLAGS, YES_NO),
    },
    optional={
        "waist_cm": st.integers(40, 250),
        "highest_weight_kg": st.integers(45, 300),
        "ethnicity": st.sampled_from(["white", "black", "hispanic", "asian", "other"]),
        "systolic_mmhg": st.integers(50, 300),
        "creatinine_mg_dl": st.integers(1, 30),
        "triglycerides_mg_dl": st.integers(5, 15000),
        "random_glucose_mg_dl": st.integers(40, 2000),
        "general_health": st.sampled_from(["excellent", "good", "poor"]),
    },
)


def predict(model, *typed, explain=False):
    checked = [answers({}, **person) for person in typed]
    return model.predict([(person, judge(person)) for person in checked], explain=explain)


def chances(model, person, name, values):
    return [prediction.p_diabetes for prediction in predict(model, *(person | {name: value} for value in values))]
