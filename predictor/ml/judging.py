"""Sets a candidate beside the active model, and says whether it is better."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from predictor.clinical.answers import Answers
from predictor.clinical.outcome import HIGH_FROM, RAISED_FROM
from predictor.clinical.retraining import Depth, Verdict
from predictor.clinical.sampling import Estimate, Z

from . import measures, safety
from .bench import Bench, Scores, Trial
from .loading import AnyModel
from .model import Model
from .table import tabulate

FEWEST_CASES = 20
MATTERS_IN_AUC, MATTERS_IN_LOSS = 0.01, 0.005  # the second as a share of the active model's log loss
TOO_MUCH_AUC = 0.03  # to lose, even where it could be chance
GROUP_ERRORS = 3  # standard errors, since there are many groups


class Finding(NamedTuple):
    verdict: Verdict
    words: str


@dataclass(frozen=True)
class Patients:
    """Those who have a band now, or a sample of them."""

    answers: Sequence[Answers] = field(default_factory=list)
    total: int = 0


def judge(candidate: AnyModel, active: AnyModel, trial: Trial | None, patients: Patients) -> dict[str, Any]:
    """`trial` has rows that the candidate was not trained on. The report holds aggregates alone."""
    fresh = trial and trial.take(trial.bench.unseen_by(active))
    recorded = [candidate.about["summary"], active.about["summary"]]
    findings = list(_by_the_record(candidate, active))
    if paired := bool(fresh and np.bincount(fresh.bench.cases, minlength=2).min() >= FEWEST_CASES):
        assert fresh
        theirs = fresh.bench.scores(active)
        sides = [fresh.bench.summary(fresh.scores), fresh.bench.summary(theirs)]
        # A few of a clinic's cases cannot clear a model that thousands in a survey showed to be worse.
        findings = [one for one in findings if one.verdict is Verdict.WORSE and _same_rows(candidate, active)]
        findings += _on_the_same_people(fresh.bench, fresh.scores, theirs)
    checks = safety.check(candidate)
    if not all(one.passed for one in checks[:2]):
        findings = [Finding(Verdict.WORSE, "It could not be shown to tell people with diabetes from the rest.")]
    verdicts = {one.verdict for one in findings}
    return {
        "verdict": next(one for one in (Verdict.WORSE, Verdict.BETTER, Verdict.UNCLEAR) if one in verdicts),
        "findings": findings,
        "basis": "unseen_rows" if paired else "same_record" if _same_rows(candidate, active) else "own_records",
        "sides": sides if paired else recorded,
        "checks": checks,
        "dropped": [name for name in active.about["predictors"] if name not in candidate.about["predictors"]],
        "bands": _band_changes(candidate, active, patients),
    }


def _same_rows(candidate: AnyModel, active: AnyModel) -> bool:
    """A survey's latest cycles are held out whatever the seed."""
    own, theirs = ((m.about["held_out"]["on"], m.about["summary"]["people"]) for m in (candidate, active))
    return own == theirs and own[0].startswith("NHANES")


def _by_the_record(candidate: AnyModel, active: AnyModel) -> Iterator[Finding]:
    own, theirs = (model.about["summary"] for model in (candidate, active))
    if _same_rows(candidate, active):
        # Thousands of the same people: the seed alone moves an AUC by less than what matters.
        for name, given in (("auc", "From the phone answers"), ("full_auc", "With what staff add")):
            gain = (own[name] or own["auc"])[0] - (theirs[name] or theirs["auc"])[0]
            verdict = _verdict(gain, abs(gain) >= MATTERS_IN_AUC)
            yield Finding(verdict, f"{given}, on the survey's held-out people, {_ranks(verdict)} (AUC {gain:+.3f}).")
        if own["loss"][0] > 1.03 * theirs["loss"][0]:
            yield Finding(Verdict.WORSE, "Its chances are further from what the survey's blood tests found.")
    elif own["auc"][2] < theirs["auc"][1] and candidate.about["trained_on"]["depth"] != Depth.RECALIBRATE:
        yield Finding(Verdict.WORSE, f"Its AUC, {own['auc'][0]:.3f}, is clearly below {theirs['auc'][0]:.3f}.")
    else:
        yield Finding(Verdict.UNCLEAR, "The two were measured on different people, so neither can be called better.")


def _on_the_same_people(bench: Bench, own: Scores, theirs: Scores) -> Iterator[Finding]:
    def auc_gain(rows: Any, mine: Any, other: Any) -> Estimate:
        return measures.auc_gain(bench.cases[rows], mine[rows], other[rows], bench.weight[rows])

    def ranking(gain: Estimate) -> Verdict:
        clear = abs(gain.value) >= MATTERS_IN_AUC and not gain.low <= 0 <= gain.high
        return _verdict(gain.value, clear or gain.value <= -TOO_MUCH_AUC)

    gain = auc_gain(np.s_[:], own.phone_order, theirs.phone_order)
    if np.allclose(own.phone_order, theirs.phone_order):
        yield Finding(Verdict.UNCLEAR, "It puts people in the same order, so the same tests find the same cases.")
    else:
        yield Finding(ranking(gain), f"It {_ranks(ranking(gain))[3:]} ({_auc(gain)}).")
    full = auc_gain(np.s_[:], own.full_order, theirs.full_order)
    if full != gain and ranking(full) is Verdict.WORSE:
        yield Finding(Verdict.WORSE, f"With what staff added, {_ranks(Verdict.WORSE)} ({_auc(full)}).")
    for label, rows in bench.groups().items():
        within = auc_gain(rows, own.phone_order, theirs.phone_order)
        if within.value <= -max(TOO_MUCH_AUC, GROUP_ERRORS * (within.high - within.value) / Z):
            yield Finding(Verdict.WORSE, f"In the group “{label}”, {_ranks(Verdict.WORSE)} ({_auc(within)}).")

    before = bench.losses(theirs.phone)
    saved = (before - bench.losses(own.phone)) / np.average(before, weights=bench.weight)
    value, low, high = measures.mean(saved, bench.weight)
    verdict = _verdict(value, abs(value) >= MATTERS_IN_LOSS and not low <= 0 <= high)
    # Truer chances do not make up for an order that may be worse.
    counted = Verdict.UNCLEAR if verdict is Verdict.BETTER and gain.value <= -MATTERS_IN_AUC else verdict
    how = {Verdict.BETTER: "closer to", Verdict.WORSE: "further from", Verdict.UNCLEAR: "about as close to"}[verdict]
    figures = f"log loss {-value:+.1%}, from {-high:+.1%} to {-low:+.1%}"
    yield Finding(counted, f"Its chances are {how} what the blood tests found ({figures}).")


def _verdict(gain: float, clear: bool) -> Verdict:
    return Verdict.UNCLEAR if not clear else Verdict.BETTER if gain > 0 else Verdict.WORSE


def _ranks(verdict: Verdict) -> str:
    how = {Verdict.BETTER: "better", Verdict.WORSE: "less well", Verdict.UNCLEAR: "about as well"}[verdict]
    return f"it picks out the cases {how}"


def _auc(gain: Estimate) -> str:
    return f"AUC {gain.value:+.3f}, from {gain.low:+.3f} to {gain.high:+.3f}"


def _band_changes(candidate: AnyModel, active: AnyModel, patients: Patients) -> dict[str, Any] | None:
    if not (patients.answers and isinstance(candidate, Model) and isinstance(active, Model)):
        return None
    table = tabulate(patients.answers)
    now, then = (
        np.digitize(model.risk.predict_proba(table)[:, 0].round(5), [RAISED_FROM, HIGH_FROM])
        for model in (active, candidate)
    )
    counts = measures.confusion(now, then, 3) * patients.total / len(now)
    return {"counts": counts.round().astype(int).tolist(), "sampled": len(now) if len(now) < patients.total else 0}
