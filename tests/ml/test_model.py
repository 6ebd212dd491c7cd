import json

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from predictor.clinical.terms import Change
from predictor.ml.explain import explain
from predictor.ml.layout import RISK_FLAGS
from predictor.ml.model import SHIPPED, Model
from predictor.ml.model_file import ModelError, read_metadata
from predictor.ml.table import VITALS_AND_LABS, tabulate
from tests.people import AT_RISK, WELL, answers
from tests.predictions import chances, people, predict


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


@given(people)
def test_worse_general_health_never_lowers_the_chance(shipped, person):
    rising = chances(shipped, person, "general_health", ("excellent", "very_good", "good", "fair", "poor"))
    assert rising == sorted(rising)


@given(
    people, st.sampled_from(["weight_kg", "waist_cm", "highest_weight_kg"]), st.sets(st.integers(45, 250), min_size=2)
)
def test_more_weight_or_a_larger_waist_never_lowers_the_chance(shipped, person, name, sizes):
    rising = chances(shipped, person, name, sorted(sizes))
    assert rising == sorted(rising)


@pytest.mark.parametrize(
    ("name", "beyond"),
    [
        ("age_years", (80, 95, 120)),
        ("weight_kg", (250, 300, 400)),
        ("waist_cm", (200, 225, 250)),
        ("highest_weight_kg", (250, 350, 450)),
        ("systolic_mmhg", (220, 260, 300)),
        ("systolic_mmhg", (70, 60, 50)),
        ("triglycerides_mg_dl", (2000, 5000, 15000)),
        ("ggt_u_l", (500, 2000, 10000)),
        ("creatinine_mg_dl", (5, 15, 30)),
        ("random_glucose_mg_dl", (400, 900, 2000)),
    ],
)
def test_beyond_the_training_range_the_chance_stays_at_its_edge(shipped, name, beyond):
    (chance,) = set(chances(shipped, AT_RISK, name, beyond))
    assert 0.01 < chance <= 0.99


@given(people)
def test_one_ordinary_value_from_the_clinic_only_adjusts_the_chance(shipped, person):
    phone = {name: value for name, value in person.items() if name not in (*VITALS_AND_LABS, "random_glucose_mg_dl")}
    before, after = logit(chances(shipped, phone, "pulse_bpm", ("", 72)))
    assert abs(after - before) < 0.2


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


def test_a_person_with_many_factors_gets_the_same_reasons_from_other_samples(shipped):
    more = {"smoking": "current", "general_health": "fair", "heart_disease_or_stroke": "yes", "pulse_bpm": 90}
    table = tabulate([answers(AT_RISK, **more, alt_u_l=60, creatinine_mg_dl=1.3, hdl_mg_dl=33)])
    found = [next(explain(shipped.risk, table, shipped.typical, seed)) for seed in range(4)]
    assert len({one.effects for one in found}) == 4
    assert len({tuple(one.reasons) for one in found}) == 1
    assert min(one.fit for one in found) > 0.95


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


def test_a_comparison_is_the_chance_that_those_other_answers_would_get(shipped):
    person = AT_RISK | {"highest_weight_kg": 100}  # below today's 104, which therefore counts
    lighter = [
        person
        | {"weight_kg": f"{104 * kept:.3f}", "waist_cm": f"{118 * kept ** (2 / 3):.3f}", "highest_weight_kg": 104}
        for kept in (0.95, 0.9)
    ]
    own, *others = predict(shipped, person, *lighter, person | {"active": "yes"}, explain=True)
    assert [one.change for one in own.comparisons] == list(Change)
    compared = [one.p_diabetes for one in own.comparisons]
    assert compared == pytest.approx([other.p_diabetes for other in others], abs=2e-5)
    assert compared[1] < compared[0] < own.p_diabetes


@given(people)
def test_no_comparison_is_worse_and_only_the_overweight_are_compared_on_weight(shipped, person):
    (found,) = predict(shipped, person, explain=True)
    assert all(one.p_diabetes <= found.p_diabetes for one in found.comparisons)
    overweight = answers({}, **person).bmi >= (23 if person.get("ethnicity") == "asian" else 25)
    expected = [Change.LIGHTER_5, Change.LIGHTER_10] * overweight + [Change.ACTIVE] * (person["active"] == "no")
    assert [one.change for one in found.comparisons] == expected


def test_a_model_is_saved_exactly_as_it_was_loaded(shipped):
    assert shipped.to_bytes() == SHIPPED.read_bytes()


DAMAGED = {
    "empty": b"",
    "text": b"not a model",
    "cut": (whole := SHIPPED.read_bytes())[:-9],
    "one bit of a weight": whole[:-30_000] + bytes([whole[-30_000] ^ 1]) + whole[-29_999:],
    "one figure": whole.replace(b"33817", b"33818"),
    "another program's": safetensors.numpy.save({"weight": np.ones(3)}),
}


@pytest.mark.parametrize("content", DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_model_file_is_refused(content):
    with pytest.raises(ModelError, match="damaged"):
        Model.from_bytes(content)


def test_a_newer_model_file_is_refused_by_its_format():
    content = SHIPPED.read_bytes()
    metadata = {"diabetesapp": json.dumps(read_metadata(content) | {"format": 99})}
    with pytest.raises(ModelError, match="format 99"):
        Model.from_bytes(safetensors.numpy.save(safetensors.numpy.load(content), metadata))
