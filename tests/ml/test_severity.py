import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage

from predictor.clinical.terms import Severity
from predictor.ml.clustering import ward
from tests.people import AT_RISK, WELL
from tests.predictions import people, predict

KNOWN = WELL | {"known_diabetes": "yes"}
WORSENING = {
    "hba1c_percent": np.arange(4, 14, 0.5),
    "fasting_glucose_mg_dl": range(70, 400, 20),
    "random_glucose_mg_dl": range(70, 400, 60),
    "systolic_mmhg": range(80, 240, 10),
    "creatinine_mg_dl": np.arange(0.5, 4, 0.25),
    "triglycerides_mg_dl": (50, 200, 900),
    "hdl_mg_dl": (90, 45, 20),
    "age_years": range(20, 100, 8),
    "general_health": ("excellent", "very_good", "good", "fair", "poor"),
    "active": ("yes", "no"),
    **dict.fromkeys(("high_blood_pressure", "heart_disease_or_stroke", "high_cholesterol"), ("no", "yes")),
}


@pytest.mark.parametrize("name", WORSENING)
@given(people, st.just("") | st.integers(45, 110).map(lambda tenths: tenths / 10), st.sampled_from(["", 0.7, 1.2]))
def test_a_worse_value_never_lowers_the_grade(shipped, name, person, hba1c, creatinine):
    known = person | {"known_diabetes": "yes", "hba1c_percent": hba1c, "creatinine_mg_dl": creatinine}
    graded = predict(shipped, *(known | {name: value} for value in WORSENING[name]))
    ranks = [prediction.grade.severity.rank for prediction in graded]
    assert ranks == sorted(ranks)


def test_a_grade_names_its_values_worst_first_and_those_that_were_missing(shipped):
    values = {"hba1c_percent": 6, "fasting_glucose_mg_dl": 170, "systolic_mmhg": 200}
    (found,) = predict(shipped, KNOWN | values)
    assert (found.grade.fields, found.grade.raising) == (("systolic_mmhg", "fasting_glucose_mg_dl"), 2)
    assert (found.grade.unknown, found.grade.by_limit) == (("creatinine_mg_dl",), False)


def test_a_fixed_limit_outranks_the_clusters_and_is_named(shipped):
    (found,) = predict(shipped, KNOWN | {"hba1c_percent": 10, "systolic_mmhg": 110, "creatinine_mg_dl": 0.7})
    assert (found.grade.severity, found.grade.fields, found.grade.by_limit) == ("high", ("hba1c_percent",), True)


def test_weighted_merging_agrees_with_scipy_on_the_people_themselves():
    random = np.random.default_rng(0)
    centroids, sizes = np.sort(random.normal(size=12)), random.integers(1, 40, 12)
    expected = linkage(np.repeat(centroids, sizes)[:, None], "ward")[-11:, 2]
    gaps, heights = zip(*ward(centroids, sizes), strict=True)
    assert heights == pytest.approx(expected, abs=0.001)
    assert sorted(gaps) == list(range(11))


def test_the_clusters_and_not_only_the_floors_give_all_three_grades(shipped):
    known = KNOWN | {"hba1c_percent": 6.6}
    cases = [known | {"systolic_mmhg": 100 + 8 * step, "creatinine_mg_dl": 0.6 + step / 10} for step in range(10)]
    assert list(dict.fromkeys(found.grade.severity for found in predict(shipped, *cases))) == list(Severity)


def test_a_doubtful_glucose_gives_no_grade_and_does_not_reach_the_model(shipped):
    doubtful, without = predict(shipped, AT_RISK | {"random_glucose_mmol_l": 95}, AT_RISK)
    assert (doubtful.grade, doubtful.p_diabetes) == (None, without.p_diabetes)
    assert without.grade


def test_from_an_hba1c_alone_every_grade_is_reached_and_a_later_measurement_never_lowers_it(shipped):
    alone = [KNOWN | {"hba1c_percent": hba1c} for hba1c in (6.5, 7.8, 10)]
    assert [found.grade.severity for found in predict(shipped, *alone)] == list(Severity)
    ideal = [person | {"systolic_mmhg": 105, "creatinine_mg_dl": 0.6} for person in alone]
    assert [found.grade.severity for found in predict(shipped, *ideal)] == list(Severity)
