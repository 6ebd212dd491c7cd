"""What the figures of two models show, each as a verdict in plain words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from predictor.clinical.retraining import Depth, Verdict
from predictor.clinical.sampling import Estimate, Z

from . import measures
from .bench import Bench, Scores, Trial
from .loading import AnyModel

MATTERS_IN_AUC, MATTERS_IN_LOSS = 0.01, 0.01  # the second as a share of the active model's log loss
TOO_MUCH_AUC = 0.02  # to lose, even where it could be chance
TOO_MUCH_IN_A_GROUP, GROUP_ERRORS = 0.03, 3  # of AUC, and standard errors, since there are many groups


class Finding(NamedTuple):
    verdict: Verdict
    words: str


def same_rows(candidate: AnyModel, active: AnyModel) -> bool:
    """A survey's latest cycles are held out whatever the seed."""
    own, theirs = ((m.about["held_out"]["on"], m.about["summary"]["people"]) for m in (candidate, active))
    return own == theirs and own[0].startswith("NHANES")


def by_the_record(candidate: AnyModel, active: AnyModel, trial: Trial | None) -> Iterator[Finding]:
    own, theirs = (model.about["summary"] for model in (candidate, active))
    if same_rows(candidate, active):
        # Thousands of the same people: the seed alone moves an AUC by less than what matters.
        for name, given in (("auc", "From the phone answers"), ("full_auc", "With what staff add")):
            gain = (own[name] or own["auc"])[0] - (theirs[name] or theirs["auc"])[0]
            verdict = _verdict(gain, abs(gain) >= MATTERS_IN_AUC)
            yield Finding(verdict, f"{given}, on the survey's held-out people, {_ranks(verdict)} (AUC {gain:+.3f}).")
        if own["loss"][0] > 1.03 * theirs["loss"][0]:
            yield Finding(Verdict.WORSE, "Its chances are further from what the survey's blood tests found.")
        return
    # An AUC depends on who is measured, so it counts only against a model that has an order of its own, and only
    # where the active model's is from the same people or from the public data.
    alike = trial is not None and 0.8 <= own["people"] / theirs["people"] <= 1.25
    public = any(active.about["trained_on"].get(name) for name in ("survey", "public"))
    gap = theirs["auc"][0] - own["auc"][0]
    lower = (alike and gap >= TOO_MUCH_AUC) or (public and own["auc"][2] < theirs["auc"][1])
    if lower and candidate.about["trained_on"]["depth"] == Depth.AFRESH:
        yield Finding(Verdict.WORSE, f"Its AUC, {own['auc'][0]:.3f}, is well below {theirs['auc'][0]:.3f}.")
    elif all(one.about["trained_on"].get("public") for one in (candidate, active)) and own["auc"][1] > theirs["auc"][2]:
        yield Finding(Verdict.BETTER, f"Its AUC, {own['auc'][0]:.3f}, is well above {theirs['auc'][0]:.3f}.")
    else:
        yield Finding(
            Verdict.UNCLEAR, "They could not be tried on the same new people, and their own figures do not settle it."
        )


def on_the_same_people(bench: Bench, own: Scores, theirs: Scores) -> Iterator[Finding]:
    def auc_gain(rows: Any, mine: Any, other: Any) -> Estimate:
        return measures.auc_gain(bench.cases[rows], mine[rows], other[rows], bench.weight[rows])

    def ranking(gain: Estimate) -> Verdict:
        clear = abs(gain.value) >= MATTERS_IN_AUC and not gain.low <= 0 <= gain.high
        return _verdict(gain.value, clear or gain.value <= -TOO_MUCH_AUC)

    gain = auc_gain(np.s_[:], own.phone_order, theirs.phone_order)
    if gain.low == gain.high == 0:
        yield Finding(Verdict.UNCLEAR, "It puts people in the same order, so the same tests find the same cases.")
    else:
        yield Finding(ranking(gain), f"It {_ranks(ranking(gain))[3:]} ({_auc(gain)}).")
    full = auc_gain(np.s_[:], own.full_order, theirs.full_order)
    if full != gain and ranking(full) is Verdict.WORSE:
        yield Finding(Verdict.WORSE, f"With what staff added, {_ranks(Verdict.WORSE)} ({_auc(full)}).")
    for label, rows in bench.groups().items():
        within = auc_gain(rows, own.phone_order, theirs.phone_order)
        if within.value <= -max(TOO_MUCH_IN_A_GROUP, GROUP_ERRORS * (within.high - within.value) / Z):
            yield Finding(Verdict.WORSE, f"In the group “{label}”, {_ranks(Verdict.WORSE)} ({_auc(within)}).")

    before = bench.losses(theirs.phone)
    saved = (before - bench.losses(own.phone)) / np.average(before, weights=bench.weight)
    value, low, high = measures.mean(saved, bench.weight)
    # The count of cases shows a wrong level with a quarter of the people that the loss needs.
    is_off, was_off = bench.off(own.phone), bench.off(theirs.phone)
    put_right = bool(was_off and not is_off and value > 0)
    verdict = _verdict(value, put_right or (abs(value) >= MATTERS_IN_LOSS and not low <= 0 <= high))
    # Truer chances do not make up for an order that may be worse.
    counted = Verdict.UNCLEAR if verdict is Verdict.BETTER and gain.value <= -MATTERS_IN_AUC else verdict
    how = {Verdict.BETTER: "closer to", Verdict.WORSE: "further from", Verdict.UNCLEAR: "about as close to"}[verdict]
    figures = f"log loss {-value:+.1%}, from {-high:+.1%} to {-low:+.1%}"
    yield Finding(counted, f"Its chances are {how} what the blood tests found ({figures}).")
    if was_off:
        yield Finding(Verdict.UNCLEAR, f"The active model's chances are clearly too {was_off} for these people.")
    if is_off:
        yield Finding(_verdict(-1, is_off != was_off), f"Its chances are clearly too {is_off} for these people.")


def _verdict(gain: float, clear: bool) -> Verdict:
    return Verdict.UNCLEAR if not clear else Verdict.BETTER if gain > 0 else Verdict.WORSE


def _ranks(verdict: Verdict) -> str:
    how = {Verdict.BETTER: "better", Verdict.WORSE: "less well", Verdict.UNCLEAR: "about as well"}[verdict]
    return f"it picks out the cases {how}"


def _auc(gain: Estimate) -> str:
    return f"AUC {gain.value:+.3f}, from {gain.low:+.3f} to {gain.high:+.3f}"
