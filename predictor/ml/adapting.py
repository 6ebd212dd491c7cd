"""Fits a screening model to a clinic's own data, at any depth.

Every depth goes the same way. Fits that each leave out a fold give every row an honest score. Those scores set the
calibration and measure the candidate, and the last fit then learns from all the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from predictor.clinical import traits
from predictor.clinical.answers import Answers
from predictor.clinical.retraining import OFFERS, OWN_DATA, Depth

from . import card, evaluation, seen, training
from .bench import Bench, Scores, Trial, from_the_phone
from .clustering import recluster
from .cohort import Cohort, Subject, shares
from .fitting import fit_risk, tune_risk
from .loading import lineage
from .model import Model
from .progress import Progress
from .recalibration import Evidence, Screened
from .risk import Line, RiskModel, chances
from .table import Flags, Floats, Table, size, tabulate, take

FOLDS = {Depth.FINE_TUNE: 5, Depth.AFRESH: 3}
CALIBRATION_FOLDS = 5
PLENTY = 600  # held-out cases, after which no further fold is fitted
FEWEST_FOR_TYPICAL = 100  # of each sex
CHECKED = 300


@dataclass(frozen=True)
class OwnData:
    source: str
    subjects: list[Subject]
    screened: list[Answers]  # tested or not. A file's people stand for themselves
    read_at: float = 0  # a timestamp, for the clinics' records


@dataclass(frozen=True)
class OutOfFold:
    """For the rows of one cohort, in order. Each is scored by the fit and the line that did not see it."""

    fits: list[tuple[Flags, RiskModel]]
    lines: list[tuple[Flags, Line]] = field(default_factory=list)

    def uncalibrated(self, table: Table) -> tuple[Floats, Floats]:
        logits, given = np.empty((size(table), 2)), np.empty(size(table))
        for rows, risk in self.fits:
            logits[rows], given[rows] = risk.logits_and_shares(take(table, rows))
        return logits, given

    def calibrated(self, logits: Floats, given: Floats) -> Floats:
        return np.sum([rows[:, None] * line.apply(logits, given) for rows, line in self.lines], axis=0)

    def predict_proba(self, table: Table) -> Floats:
        return chances(self.calibrated(*self.uncalibrated(table)))

    def scores(self, table: Table) -> Scores:
        phone, full = (self.uncalibrated(one) for one in (from_the_phone(table), table))
        return Scores(self.calibrated(*phone)[:, 0], self.calibrated(*full)[:, 0], phone[0][:, 0], full[0][:, 0])


def adapt(
    depth: Depth, base: Model, own: OwnData, public: Sequence[Subject], recipe: str, seed: int, progress: Progress
) -> tuple[Model, Trial]:
    """To train afresh, `base` is the shipped model, which stands in for the chances that staff saw."""
    cohort = _learnable(depth, base, Cohort(own.subjects), bool(public))

    def learn(rows: Flags, watched: Cohort, part: Progress) -> RiskModel:
        if depth is Depth.FINE_TUNE:
            return tune_risk(base.risk, cohort[rows], seed, part, watched)
        return fit_risk(Cohort([*public, *cohort[rows].subjects]), recipe, seed, part, watched)

    if depth is Depth.RECALIBRATE:
        fits, model = [(np.ones(len(cohort), dtype=bool), base.risk)], base
    else:
        parts = training.deal(cohort.subjects, FOLDS[depth], seed)
        parts = parts[: -(-PLENTY * len(parts) // int(cohort.diabetes.sum()))]
        span, fits = 0.94 / (len(parts) + 1), []
        for number, rows in enumerate(parts):
            part = progress.part(number * span, (number + 1) * span, f"Fold {number + 1} of {len(parts)}")
            fits.append((rows, learn(~rows, cohort[rows], part)))
        part = progress.part(len(parts) * span, 0.94, "Training on all the rows")
        if depth is Depth.FINE_TUNE:
            model = replace(base, risk=tune_risk(base.risk, cohort, seed, part, None))
        else:
            model = training.fit([*public, *own.subjects], recipe, seed, part)

    progress.part(0.94, 1, "Calibrating and measuring it")
    measured = np.any([rows for rows, _ in fits], axis=0) & (cohort.weight > 0)
    held, scorer = cohort[measured], OutOfFold([(rows[measured], risk) for rows, risk in fits])
    screened = tabulate(own.screened)
    tested = Screened.of(held.table, lambda known: scorer.uncalibrated(known)[0], base.risk)
    everyone = Screened.of(screened, model.risk.logits, base.risk)
    evidence = Evidence(held, tested, *scorer.uncalibrated(held.table), everyone)
    lines = [(rows, evidence.line(~rows)) for rows in training.deal(held.subjects, CALIBRATION_FOLDS, 0)]
    scorer = replace(scorer, lines=lines)
    trial = Trial(Bench.of_cohort(held), scorer.scores(held.table))

    graders = {basis: new for basis, grader in model.graders.items() if (new := recluster(grader, own.subjects))}
    model = replace(
        model,
        risk=model.risk.recalibrated(evidence.line(np.ones(len(held), dtype=bool))),
        graders=model.graders | graders,
        typical=_typical(model, screened),
    )
    learned_from = Cohort([*public, *cohort.subjects]) if public else cohort
    about = _measured(model if depth is not Depth.AFRESH else replace(model, seen=()), learned_from, held, scorer)
    about |= {
        "seed": seed,
        "summary": trial.bench.summary(trial.scores),
        "trained_on": training.trained_on(depth, own.source, learned_from) | {"survey": False},
        "population": shares(np.array(list(map(traits.as_bits, own.screened)))),
        "reclustered": list(graders),
    }
    if depth is not Depth.RECALIBRATE:
        about |= {"learned_own_rows": True, "read_at": max(base.about.get("read_at", 0), own.read_at)}
    if depth is Depth.AFRESH:
        about |= {"earlier": [], "predictors": card.predictors(model, learned_from)}
        return replace(model, about=model.about | about), trial
    about |= lineage(base, depth) | {"severity_refitted": False}
    return replace(model, about=base.about | about, seen=base.seen + seen.remember(cohort.keys)), trial


def _learnable(depth: Depth, base: Model, cohort: Cohort, with_public: bool) -> Cohort:
    fewest = OFFERS[depth].fewest
    if depth is Depth.AFRESH:
        fewest = OFFERS[Depth.RECALIBRATE].fewest if with_public else training.FEWEST_OF_EACH
    training.require_cases(cohort, fewest)
    if depth is not Depth.AFRESH and base.about.get("learned_own_rows"):
        # It is surer of the people whom it learned from than it should be, and they would only make it surer still.
        cohort = cohort[Bench.of_cohort(cohort).unseen_by(base)]
        whose = "The active model has already learned from these people. Those who are new to it number"
        training.require_cases(cohort, fewest, whose)
    return cohort


def _typical(model: Model, screened: Table) -> dict[str, Floats]:
    """A value that only the tested have would not be typical, so it takes half of all those screened."""
    usual, typical = training.typical_of(screened), {}
    for name, before in model.typical.items():
        given = [~np.isnan(screened[name][screened["sex"] == sex]) for sex in (0, 1)]
        enough = [rows.sum() >= max(FEWEST_FOR_TYPICAL, len(rows) / 2) for rows in given]
        typical[name] = np.where(enough & ~np.isnan(before), usual[name], before)
    return typical


def _measured(model: Model, learned_from: Cohort, held: Cohort, scorer: OutOfFold) -> dict[str, Any]:
    tiers = evaluation.score_tiers(scorer.predict_proba, held)
    return {
        "held_out": {"on": OWN_DATA, **evaluation.figures(model, held, tiers, held.subjects)},
        "card": card.describe(model, learned_from, held, tiers, CHECKED),
        "descriptors": card.descriptors(model),
    }
