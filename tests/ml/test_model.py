import json

import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from predictor.clinical.findings import judge
from predictor.clinical.terms import Severity
from predictor.ml.inputs import RISK_FLAGS
from predictor.ml.model import SHIPPED, Model, ModelError, read_metadata
from tests.people import AT_RISK, WELL, answers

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


def test_the_shipped_model_tells_a_well_person_from_one_at_risk(shipped):
    well, at_risk = predict(shipped, WELL, AT_RISK)
    assert well.p_diabetes < 0.01
    assert at_risk.p_diabetes > 0.15


@given(people)
def test_the_two_chances_never_sum_to_more_than_one(shipped, person):
    (found,) = predict(shipped, person)
    assert min(found.p_diabetes, found.p_prediabetes) >= 0
    assert found.p_diabetes + found.p_prediabetes <= 1


@given(people, st.sampled_from(list(RISK_FLAGS)))
def test_a_risk_factor_never_lowers_the_chance_and_a_blank_lies_between(shipped, person, flag):
    rising = chances(shipped, person, flag, ("yes", "", "no") if flag == "active" else ("no", "", "yes"))
    assert rising == sorted(rising)


@given(people, st.lists(st.integers(40, 2000), min_size=2, max_size=5))
def test_a_higher_random_glucose_never_lowers_the_chance(shipped, person, readings):
    rising = chances(shipped, person, "random_glucose_mg_dl", sorted(readings))
    assert rising == sorted(rising)


@pytest.mark.parametrize("test", ["hba1c_percent", "fasting_glucose_mmol_l", "ogtt_2h_mmol_l"])
def test_the_tests_that_make_the_label_never_change_the_chance(shipped, test):
    assert len(set(chances(shipped, AT_RISK, test, ("", 5, 14)))) == 1


def test_a_person_gets_the_same_numbers_alone_and_in_a_crowd(shipped):
    crowd = [AT_RISK | {"age_years": age} for age in range(20, 80, 3)]
    alone = [predict(shipped, person, explain=True)[0] for person in crowd]
    assert predict(shipped, *crowd, explain=True) == alone


@given(people)
def test_the_baseline_and_the_bars_add_up_to_the_chance(shipped, person):
    (found,) = predict(shipped, person, explain=True)
    total = found.explanation.baseline + sum(effect.share for effect in found.explanation.effects)
    assert total == pytest.approx(found.p_diabetes, abs=0.002)


def test_a_blank_factor_is_never_a_reason(shipped):
    (found,) = predict(shipped, WELL, explain=True)
    assert {effect.factor for effect in found.explanation.effects} == {"age", "body_size"}


def test_a_bar_is_what_changing_that_answer_does_on_average(shipped):
    typical = {name: shipped.typical[name][0] for name in ("age_years", "height_cm", "weight_kg")} | {"sex": "female"}
    ages = (typical["age_years"], 70)
    effects = [logit(chances(shipped, typical | {"age_years": age}, "family_diabetes", ("no", "yes"))) for age in ages]
    (found,) = predict(shipped, typical | {"age_years": 70, "family_diabetes": "yes"}, explain=True)
    weight = next(effect.weight for effect in found.explanation.effects if effect.factor == "family")
    assert weight == pytest.approx(sum(yes - no for no, yes in effects) / 2, abs=0.002)


@given(
    people,
    st.integers(45, 140),
    st.sampled_from([("hba1c_percent", 4, 20), ("fasting_glucose_mg_dl", 70, 500), ("systolic_mmhg", 80, 240)]),
)
def test_a_worse_value_never_lowers_the_grade(shipped, person, hba1c, worsening):
    name, low, high = worsening
    known = person | {"known_diabetes": "yes", "hba1c_percent": hba1c / 10}
    graded = predict(shipped, *(known | {name: low + (high - low) * step / 8} for step in range(9)))
    ranks = [prediction.grade.severity.rank for prediction in graded]
    assert ranks == sorted(ranks)


def test_the_clusters_and_not_only_the_floors_give_all_three_grades(shipped):
    known = WELL | {"known_diabetes": "yes", "hba1c_percent": 7}
    cases = [known | {"systolic_mmhg": 100 + 8 * step, "creatinine_mg_dl": 0.6 + step / 10} for step in range(10)]
    assert list(dict.fromkeys(found.grade.severity for found in predict(shipped, *cases))) == list(Severity)


def test_a_doubtful_glucose_gives_no_grade_and_does_not_reach_the_model(shipped):
    doubtful, without = predict(shipped, AT_RISK | {"random_glucose_mmol_l": 95}, AT_RISK)
    assert (doubtful.grade, doubtful.p_diabetes) == (None, without.p_diabetes)
    assert without.grade


def test_a_model_is_saved_exactly_as_it_was_loaded(shipped):
    assert shipped.to_bytes() == SHIPPED.read_bytes()


@pytest.mark.parametrize("content", [b"", b"not a model", SHIPPED.read_bytes()[:-9]], ids=["empty", "text", "cut"])
def test_a_damaged_model_file_is_refused(content):
    with pytest.raises(ModelError, match="damaged"):
        Model.from_bytes(content)


def test_a_newer_model_file_is_refused_by_its_format():
    content = SHIPPED.read_bytes()
    metadata = {"diabetesapp": json.dumps(read_metadata(content) | {"format": 99})}
    with pytest.raises(ModelError, match="format 99"):
        Model.from_bytes(safetensors.numpy.save(safetensors.numpy.load(content), metadata))
