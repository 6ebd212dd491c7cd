"""The shipped research models, and the paper's severity grades."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from predictor import installed
from predictor.clinical.questionnaires import LIFESTYLE, RESEARCH
from predictor.ml import descriptor_search, public_data
from predictor.ml.dataset import BRFSS_PREVALENCE
from predictor.ml.loading import load
from tests.research import HIGH, LOW, predict


@cache
def shipped(name):
    return load(installed.shipped(name).read_bytes())


@pytest.mark.parametrize("name", RESEARCH)
def test_a_shipped_model_tells_people_apart_and_its_bars_add_up(name):
    low, high = found = predict(shipped(name), LOW[name], HIGH[name], explain=True)
    assert (low.p_diabetes < 0.1, high.p_diabetes > 0.5) == (True, True)
    assert (high.p_prediabetes is not None) == (name == "lab_panel")
    assert (low.grade, high.grade and high.grade.severity) == (None, "high" if name == "lifestyle" else None)
    for one in found:
        total = one.explanation.baseline + sum(effect.share for effect in one.explanation.effects)
        assert total == pytest.approx(one.p_diabetes, abs=0.005)
    assert [predict(shipped(name), person, explain=True)[0] for person in (LOW[name], HIGH[name])] == found


@pytest.mark.parametrize(("name", "reason"), [("pima", "Glucose"), ("lab_panel", "HbA1c")])
def test_an_answer_that_selection_dropped_is_never_a_reason(name, reason):
    (found,) = predict(shipped(name), HIGH[name], explain=True)
    read = shipped(name).about["predictors"]
    assert len(read) < len(RESEARCH[name].inputs)
    assert {effect.factor for effect in found.explanation.effects} <= set(read)
    assert reason in found.explanation.reasons


def test_the_lab_panel_model_knows_prediabetes():
    (found,) = predict(shipped("lab_panel"), LOW["lab_panel"] | {"HbA1c": "6.0"})
    assert found.p_prediabetes > 0.5 > found.p_diabetes


def test_chances_from_the_half_and_half_file_are_corrected_to_the_surveys_prevalence(datasets):
    data = public_data.load(LIFESTYLE, datasets)
    chances = shipped("lifestyle").predict_proba(data.table)[:, 1]
    as_in_the_survey = np.where(data.labels, BRFSS_PREVALENCE, 1 - BRFSS_PREVALENCE)
    assert np.average(chances, weights=as_in_the_survey) == pytest.approx(0.139, abs=0.005)


@given(st.lists(st.floats(0, 30), min_size=3, max_size=3), st.lists(st.floats(0, 30), min_size=3, max_size=3))
def test_a_worse_answer_never_gives_a_lower_lifestyle_grade(answers, worse_by):
    clusters = shipped("lifestyle").clusters
    pairs = np.array([answers, np.add(answers, worse_by)]) * clusters.scales / 8
    before, after = clusters.ranks(dict(zip(clusters.descriptors, pairs.T, strict=True)))
    assert after >= before


def test_the_search_ranks_first_the_descriptors_that_hold_three_clusters():
    random, level = np.random.default_rng(0), np.repeat([0, 5, 10], [100, 60, 40])
    columns = {name: random.normal(size=200) for name in "abcd"}
    columns |= {name: level + 0.3 * columns[name] for name in "bd"}
    best, *others = descriptor_search.search(columns, list(columns))
    assert (best.descriptors, best.sizes) == (["b", "d"], [100, 60, 40])
    within = sum((columns[name] / columns[name].std())[level == one].var() for name in "bd" for one in (0, 5, 10))
    assert best.variance == pytest.approx(within)
    assert {len(one.descriptors) for one in others} == {2, 3}


@pytest.mark.parametrize(("smallest", "legitimate"), [(2, False), (3, True)])
def test_a_cluster_needs_three_members(smallest, legitimate):
    level = np.repeat([0.0, 5, 10], [20, 20, smallest])
    assert bool(descriptor_search.cluster({"a": level, "b": level})) == legitimate
