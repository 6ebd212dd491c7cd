"""On simulated clinics, where the truth about the untested is known."""

from dataclasses import replace

import numpy as np
import pytest

from predictor.clinical.retraining import Depth
from predictor.clinical.terms import Basis
from predictor.ml import judging, safety
from predictor.ml.adapting import adapt
from predictor.ml.cohort import Subject
from predictor.ml.downloads import DataError
from predictor.ml.model import Model
from predictor.ml.progress import UNWATCHED
from predictor.ml.risk import Line
from predictor.ml.table import tabulate
from tests.clinics import as_own_data, observed_over_expected, shuffled, simulate
from tests.people import answers


@pytest.fixture
def retrain(shipped):
    def retrain(people, depth=Depth.RECALIBRATE, base=shipped, recipe="cgru", active=None):
        own = as_own_data(people) if isinstance(people, list) else people
        model, trial = adapt(depth, base, own, [], recipe, 0, UNWATCHED)
        model = Model.from_bytes(model.to_bytes())
        return model, judging.judge(model, active or base, trial, judging.Patients())

    return retrain


def mean_chance(model, people):
    return model.risk.predict_proba(tabulate([person.form for person in people]))[:, 0].mean()


def failed(report):
    return [name for name, passed, _ in report["checks"] if not passed]


@pytest.mark.parametrize("rates", [(0.1, 0.3, 0.6, 0.9, 0.95), (0, 0.2, 0.5, 1, 1)], ids=["mostly", "only advised"])
@pytest.mark.parametrize("seed", range(3))
def test_recalibration_fits_everyone_at_twice_the_odds_though_the_high_risk_are_tested(retrain, shipped, rates, seed):
    people = simulate(tested=1500, odds=2, seed=seed, rates=rates)
    model, report = retrain(people)
    assert observed_over_expected(shipped, people) > 1.6
    assert 0.85 < observed_over_expected(model, people) < 1.15
    assert (report["verdict"], report["basis"], failed(report)) == ("better", "unseen_rows", [])


def test_testing_those_with_symptoms_does_not_inflate_the_chances_of_the_rest(retrain):
    people = simulate(tested=500, odds=1, rates=(0.03, 0.05, 0.1, 0.15, 1), extra=lambda form: 1.5 * form.symptoms)
    own, tested = as_own_data(people), [person.form for person in people if person.tests]
    assert 0.8 < observed_over_expected(retrain(own)[0], people) < 1.2
    assert observed_over_expected(retrain(replace(own, screened=tested))[0], people) < 0.7


@pytest.mark.parametrize(("both_tests", "expected"), [(True, 0.6), (False, 1)])
def test_fewer_cases_lower_the_chances_unless_a_single_test_explains_them(retrain, shipped, both_tests, expected):
    people = simulate(tested=3000, odds=0.55, both_tests=both_tests)
    model, report = retrain(people)
    assert mean_chance(model, people) / mean_chance(shipped, people) == pytest.approx(expected, abs=0.1)
    assert report["verdict"] == ("better" if both_tests else "no_clear_difference")


def test_a_recalibrated_model_moves_every_tier_along_its_line(shipped):
    people, line = safety.probes(), Line(np.array([0.8, 1.1]), np.array([0.5, -0.2]), np.array([0.3, 0.1]))
    expected = line.apply(*shipped.risk.logits_and_shares(people))
    assert shipped.risk.recalibrated(line).logits(people) == pytest.approx(expected)


@pytest.mark.thorough
def test_fine_tuning_learns_what_differs_here_and_then_waits_for_new_people(retrain, shipped):
    people = simulate(extra=lambda form: 1.6 * (form.choice("smoking") == "current") - 0.4)
    model, report = retrain(people, Depth.FINE_TUNE)
    assert report["sides"][0]["auc"][0] > report["sides"][1]["auc"][0] + 0.02
    assert (report["verdict"], failed(report)) == ("better", [])
    assert 0.85 < observed_over_expected(model, people) < 1.15
    assert model.about["predictors"] == shipped.about["predictors"]
    with pytest.raises(DataError, match="already learned from these people"):
        retrain(people, Depth.FINE_TUNE, model)

    later = as_own_data(simulate(tested=500, seed=1))
    subjects = as_own_data(people).subjects + [replace(one, entered=1) for one in later.subjects]
    again, report = retrain(replace(later, subjects=subjects), base=model)
    assert again.about["trained_on"]["people"] <= 500
    assert [step["depth"] for step in again.about["earlier"]] == ["afresh", "fine-tune"]


@pytest.mark.thorough
def test_rows_that_the_active_model_learned_from_are_left_out_of_the_comparison(retrain, shipped):
    people = simulate(tested=800)
    tuned, _ = retrain(people, Depth.FINE_TUNE)
    assert retrain(people, active=tuned)[1]["basis"] == "own_records"

    new = [replace(one, entered=1) for one in as_own_data(simulate(tested=300, seed=2)).subjects]
    own = as_own_data(people)
    report = retrain(replace(own, subjects=own.subjects + new), active=tuned)[1]
    assert report["basis"] == "unseen_rows"
    assert 250 < report["sides"][0]["people"] <= 300


@pytest.mark.parametrize("depth", [Depth.RECALIBRATE, Depth.FINE_TUNE])
@pytest.mark.thorough
def test_a_worse_model_does_not_get_past_one_that_was_fitted_to_the_same_people(retrain, depth):
    people = simulate(tested=700, odds=3, seed=4)
    active, _ = retrain(people, depth)
    report = retrain(people, Depth.AFRESH, active=active)[1]
    assert (report["verdict"], report["basis"] == "unseen_rows") == ("worse", depth is Depth.RECALIBRATE)


@pytest.mark.parametrize("depth", Depth)
def test_shuffled_labels_give_a_worse_candidate_at_every_depth(retrain, depth):
    report = retrain(shuffled(simulate(tested=700, odds=3)), depth, recipe="logistic")[1]
    assert report["verdict"] == "worse"
    assert "It tells cases apart" in failed(report)


def test_a_small_clinics_own_model_is_worse_than_a_recalibrated_one_and_unsafe(retrain):
    active, _ = retrain(simulate(seed=3))
    report = retrain(simulate(tested=500), Depth.AFRESH, recipe="logistic", active=active)[1]
    assert report["verdict"] == "worse"
    assert "Direction" in failed(report)
    assert "random_glucose_mg_dl" in report["dropped"]


def test_typical_values_follow_everyone_screened_and_clusters_need_enough_diabetes(retrain, shipped):
    people, random = simulate(tested=600), np.random.default_rng(0)
    few, _ = retrain(own := as_own_data(people))
    women = [person.form.number("weight_kg") for person in people if person.form.choice("sex") == "female"]
    assert few.typical["weight_kg"][0] == np.median(women)
    assert (few.graders, list(few.typical["hdl_mg_dl"])) == (shipped.graders, list(shipped.typical["hdl_mg_dl"]))

    values = zip(random.lognormal(2, 0.2, 400).round(1), random.integers(105, 175, 400), strict=True)
    known = [Subject(answers(known_diabetes="yes", hba1c_percent=h, systolic_mmhg=s)) for h, s in values]
    many, report = retrain(replace(own, subjects=own.subjects + known))
    before, after = (model.graders[Basis.MEASURED] for model in (shipped, many))
    assert sum(after.clusters["sizes"]) == 400 + many.about["trained_on"]["cases"]
    assert after.cuts != before.cuts
    assert after.cuts == pytest.approx(before.cuts, abs=0.5)
    assert failed(report) == []


def test_the_safety_checks_try_the_model_and_do_not_believe_its_file(shipped):
    def fails(**changes):
        return [check.name for check in safety.check(replace(shipped, **changes)) if not check.passed]

    def sloped(slope):
        return shipped.risk.recalibrated(Line(np.full(2, slope), np.full(2, -3), np.zeros(2)))

    measured = shipped.graders[Basis.MEASURED]
    backwards = {name: (zeros, [-one for one in spreads]) for name, (zeros, spreads) in measured.scales.items()}
    assert fails() == []
    assert fails(risk=sloped(0.1)) == ["Known risk factors count"]
    assert "Direction" in fails(risk=sloped(-1))
    for grader in (replace(measured, cuts=measured.cuts[::-1]), replace(measured, scales=backwards)):
        assert fails(graders=shipped.graders | {Basis.MEASURED: grader}) == ["Severity order"]


@pytest.mark.parametrize(("change", "verdict"), [(-0.02, "worse"), (0.003, "no_clear_difference"), (0.02, "better")])
def test_with_no_unseen_rows_the_recorded_figures_decide(shipped, change, verdict):
    summary = shipped.about["summary"] | {"auc": [one + change for one in shipped.about["summary"]["auc"]]}
    candidate = replace(shipped, about=shipped.about | {"summary": summary})
    report = judging.judge(candidate, shipped, None, judging.Patients())
    assert (report["verdict"], report["basis"]) == (verdict, "same_record")
