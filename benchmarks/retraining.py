"""Retraining on simulated clinics: how true the chances become."""

import random
from collections import Counter
from functools import cache

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from predictor.clinical.answers import Answers, Value
from predictor.clinical.catalogue import ON_THE_PHONE
from predictor.clinical.retraining import Depth
from predictor.ml import judging, measures, nhanes, training
from predictor.ml.adapting import adapt
from predictor.ml.progress import UNWATCHED
from predictor.ml.table import tabulate
from tests import clinics
from tests.people import DATASETS

from .report import table

CLINICS, DEEPER_CLINICS = 100, 10
TESTING = {
    "10 %, 30 %, 60 %, 90 %, 95 %": clinics.TESTED,
    "0 %, 5 %, 15 %, 50 %, 100 %": (0, 0.05, 0.15, 0.5, 1),
}


@cache
def forms():
    """Phone answers from NHANES 2013-2016, five times over. The survey has no symptoms, so 4 % are given one."""
    chance, asked = random.Random(0), {field.name for field in ON_THE_PHONE}
    people = [one.answers for one in nhanes.load(DATASETS, [2013, 2015]) if one.answers.path == "screening"]
    thirsty = {"thirst_or_frequent_urination": Value("yes")}
    return [
        Answers({name: one[name] for name in asked & one.keys()} | (thirsty if chance.random() < 0.04 else {}))
        for one in people * 5
    ]


def retrained(people, depth):
    base = training.shipped()
    model, trial = adapt(depth, base, clinics.as_own_data(people), [], "cgru", 0, UNWATCHED)
    report = judging.judge(model, base, trial, judging.Patients(tested=trial.bench))
    refused = report["verdict"] == "worse" or not all(check.passed for check in report["checks"])
    return model, "refused" if refused else report["verdict"].value


def by_platt(people, weighted):
    """The usual recalibration: a logistic fit to the tested, with or without weights for who was tested."""
    tested, weights = [one for one in people if one.tests], [one.weight for one in clinics.as_own_data(people).subjects]
    before, everyone = (logit([[one.chance] for one in some]) for some in (tested, people))
    line = LogisticRegression(C=1e6).fit(before, [one.has_diabetes for one in tested], weights if weighted else None)
    return sum(one.has_diabetes for one in people) / expit(line.decision_function(everyone)).sum()


def spread(ratios):
    low, middle, high = np.percentile(ratios, [2.5, 50, 97.5])
    return f"{middle:.2f} ({low:.2f} to {high:.2f}); {(np.abs(np.array(ratios) - 1) <= 0.15).sum()}"


def calibration():
    columns = []
    for rates in TESTING.values():
        rows = []
        for seed in range(CLINICS):
            people = clinics.simulate(seed=seed, rates=rates, forms=forms())
            models = training.shipped(), retrained(people, Depth.RECALIBRATE)[0]
            ours = [clinics.observed_over_expected(model, people) for model in models]
            rows.append([*ours, by_platt(people, False), by_platt(people, True)])
        columns.append(list(map(spread, zip(*rows, strict=True))))
    names = ("Before", "Recalibrated", "Logistic fit to the tested", "The same with weights")
    table("Observed ÷ expected over everyone", ["Tested", *TESTING], zip(names, *columns, strict=True))


def depths():
    def differently(form):
        return (form.choice("smoking") == "current") + 0.8 * form.yes("high_blood_pressure") - 0.4

    kinds = {"Twice the odds": {}, "And other risk factors": {"extra": differently}, "Shuffled labels": {}}
    everyone, rows = tabulate(forms()), []
    for kind, settings in kinds.items():
        chances = logit(training.shipped().risk.predict_proba(everyone)[:, 0]) + np.log(2)
        chances += [clinics.SYMPTOMS_ADD * one.symptoms + settings.get("extra", lambda _: 0)(one) for one in forms()]
        truth = np.random.default_rng(0).random(len(chances)) < expit(chances)
        cells = [f"{measures.auc(truth, training.shipped().risk.logits(everyone)[:, 0]).value:.3f}"]
        for depth in Depth:
            drawn = (clinics.simulate(seed=seed, forms=forms(), **settings) for seed in range(DEEPER_CLINICS))
            made = [retrained(clinics.shuffled(one) if "Shuffled" in kind else one, depth) for one in drawn]
            auc = np.mean([measures.auc(truth, model.risk.logits(everyone)[:, 0]).value for model, _ in made])
            cells.append(f"{auc:.3f}: " + ", ".join(f"{n} {v}" for v, n in Counter(v for _, v in made).most_common()))
        rows.append([kind, *cells])
    table("AUC over everyone, and verdicts", ["Clinic", "Before", *Depth], rows)


if __name__ == "__main__":
    calibration()
    depths()
