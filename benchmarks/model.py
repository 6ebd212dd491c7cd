"""Every figure on the accuracy page. It trains on 2001-2012 and measures on 2013-2016, on two processes."""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from predictor.clinical.catalogue import FASTING, HBA1C, OGTT
from predictor.clinical.terms import TIERS, Basis
from predictor.ml import card, checks, nhanes
from predictor.ml.cohort import Cohort
from predictor.ml.evaluation import HIDDEN_FROM, evaluate, grades, score_tiers
from predictor.ml.model import SHIPPED, Model
from predictor.ml.table import without
from predictor.ml.training import fit
from tests.people import DATASETS
from tests.service import Service

from . import explanations, peers, risk
from .report import percent, table

TRAINING_YEARS, REPORT_YEARS, SEEDS = (2001, 2003, 2005, 2007, 2009, 2011), (2013, 2015), range(5)


@cache
def subjects(years):
    return nhanes.load(DATASETS, years)


@cache
def cohort(years):
    return Cohort(subjects(years))


def ours(seed):
    model, later = fit(subjects(TRAINING_YEARS), "cgru", seed), cohort(REPORT_YEARS)
    shifts = {tier: checks.blank_shifts(model.risk, later.table, tier) for tier in ("phone", "labs")}
    scored = score_tiers(model.risk.predict_proba, later)
    return model.to_bytes(), scored, checks.wrong_way(model.risk, later.table), shifts


def theirs(tier):
    """A peer gets a model of its own for each tier."""
    learning = cohort(TRAINING_YEARS)
    inputs, label = without(learning.table, HIDDEN_FROM[tier]), learning.diabetes
    settings = peers.tune_catboost(inputs, label, learning.cycle)
    fitted = (
        [peers.Logistic(inputs, label, learning.cycle)],
        [peers.CatBoost(inputs, label, settings, seed) for seed in SEEDS],
    )

    def score(peer):
        return score_tiers(lambda people: np.column_stack([peer.chance(people)] * 2), cohort(REPORT_YEARS))[tier]

    return settings, {name: list(map(score, seeds)) for name, seeds in zip(risk.PEERS, fitted, strict=True)}


def leaving_out(year):
    sides = [[s for s in subjects(TRAINING_YEARS) if (s.cycle == year) == side] for side in (False, True)]
    return evaluate(fit(sides[0], "cgru", 0), sides[1])


def report_risk(pool):
    tuned = pool.map(theirs, TIERS)
    files, scored, wrong_way, shifts = zip(*pool.map(ours, SEEDS), strict=True)
    settings, peer_runs = zip(*tuned, strict=True)
    runs = {t: {"CGRU": [seed[t] for seed in scored]} | others for t, others in zip(TIERS, peer_runs, strict=True)}
    risk.report(runs, dict(zip(runs, pool.map(risk.measure, runs.values()), strict=True)))
    print("\nCatBoost's settings:", *(f"{tier} {found}" for tier, found in zip(TIERS, settings, strict=True)), sep="\n")
    risk.report_cycles(dict(zip(TRAINING_YEARS, pool.map(leaving_out, TRAINING_YEARS), strict=True)))
    risk.report_checks(wrong_way, shifts)
    return Model.from_bytes(files[0])


def report_guarantees(model):
    people, chances = cohort(REPORT_YEARS).table, model.risk.predict_proba
    tested = people | {name: 2 * np.nan_to_num(people[name], nan=100) for name in (HBA1C, FASTING, OGTT)}
    table("Guarantees, over everyone", ["", "Largest"], [
        ["The two chances added together", f"{chances(people).sum(axis=1).max():.4f}"],
        ["Change when HbA1c, fasting glucose and OGTT double", f"{abs(chances(tested) - chances(people)).max():g}"],
    ])  # fmt: skip


def report_severity(model):
    """No seed moves a grade, so one model stands for all five."""
    rows = []
    for basis in Basis:
        found = list(grades(model.graders[basis], subjects(REPORT_YEARS)).values())
        people = sum(grade["people"] for grade in found)
        rows.append([
            f"{basis.capitalize()}: {', '.join(card.descriptors(model)[basis])}",
            f"{people:,}",
            ", ".join(percent(grade["people"] / people) for grade in found),
            *(", ".join(percent(grade[name]) for grade in found) for name in ("albuminuria", "retinopathy")),
            f"{found[2]['albuminuria'] / found[0]['albuminuria']:.2f}",
        ])  # fmt: skip
    table("Severity: low, moderate, high", ["", "People", "Share", "Albuminuria", "Retinopathy", "High ÷ low"], rows)


def report_explanations(model):
    rows = []
    for tier in ("phone", "labs"):
        found = explanations.compare(model, cohort(TRAINING_YEARS).table, cohort(REPORT_YEARS).table, tier)
        for way, (seconds, fidelity, stable, fall) in zip(("ours", "stock"), np.transpose(found), strict=True):
            speed = f"{1000 * seconds:.1f} ms" + (f", {found[0][1] / seconds:.0f} times as fast" * (way == "ours"))
            rows.append([f"{TIERS[tier]}: {way}", speed, f"{fidelity:.3f}", percent(stable, 1), f"{100 * fall:.2f}"])
    table("Explanations", ["", "One person", "R²", "Same top three", "Fall in 100 without the top factor"], rows)


def report_rebuild():
    with tempfile.TemporaryDirectory() as folder:
        service, rows, files = Service(folder, DIABETESAPP_DATASETS=str(DATASETS)), [], []
        for attempt in ("First", "Second"):
            path, start = Path(folder, attempt), time.perf_counter()
            service.run("train", "--out", path).check_returncode()
            files.append(path.read_bytes())
            same = ["yes" if files[-1] == other else "no" for other in (files[0], SHIPPED.read_bytes())]
            rows.append([attempt, f"{time.perf_counter() - start:.0f} s", *same])
    table("Rebuilding the shipped model", ["", "Time", "Same bytes as the first", "As the shipped file"], rows)


if __name__ == "__main__":
    with ProcessPoolExecutor(2, get_context("spawn")) as processes:
        first = report_risk(processes)
    report_guarantees(first)
    report_severity(first)
    report_explanations(first)
    report_rebuild()
