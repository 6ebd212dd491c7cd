"""Sets a candidate beside the active model, and says whether it is better."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from predictor.clinical.answers import Answers
from predictor.clinical.outcome import band_of
from predictor.clinical.retraining import Verdict

from . import measures, safety
from .bench import Bench, Trial
from .findings import Finding, by_the_record, on_the_same_people, same_rows
from .loading import AnyModel
from .model import Model
from .table import tabulate

FEWEST_CASES, FEWEST_FOR_A_LEVEL = 20, 100


@dataclass(frozen=True)
class Patients:
    answers: Sequence[Answers] = field(default_factory=list)  # of those who have a band now, or of a sample
    total: int = 0
    tested: Bench | None = None


def judge(candidate: AnyModel, active: AnyModel, trial: Trial | None, patients: Patients) -> dict[str, Any]:
    """`trial` is the candidate's own, from its training. The report holds aggregates alone."""
    here, fresh = _here(candidate, trial, patients.tested), None
    findings = list(by_the_record(candidate, active, trial))
    sides = [model.about["summary"] for model in (candidate, active)]
    # Its own rows are mostly the more numerous, and give the verdict. The clinics' patients can still overrule them.
    for one in filter(None, (trial, here)):
        if (one := one.take(one.bench.unseen_by(active))).bench.fewest < FEWEST_CASES:
            continue
        theirs = one.bench.scores(active)
        found = list(on_the_same_people(one.bench, one.scores, theirs))
        if not fresh:
            sides = [one.bench.summary(scores) for scores in (one.scores, theirs)]
            # A few of a clinic's cases cannot clear a model that thousands in a survey showed to be worse.
            fresh, findings = one, (_worse(findings) if same_rows(candidate, active) else []) + found
        else:
            findings += [
                Finding(verdict, f"Among the clinics' own patients: {words}") for verdict, words in _worse(found)
            ]
    borne_out = False
    if (tested := patients.tested) and len(tested.cases) >= FEWEST_FOR_A_LEVEL:
        # A count shows a wrong level even where the cases are too few to rank by, or have been learned from.
        is_off, was_off = (tested.off(tested.scores(model).phone) for model in (candidate, active))
        borne_out = not is_off
        if is_off and is_off != was_off and not _worse(findings):
            findings.append(
                Finding(Verdict.WORSE, f"Its chances are clearly too {is_off} for the clinics' own patients.")
            )
    checks = safety.check(candidate, borne_out)
    if not all(one.passed for one in checks[:2]):
        findings = [Finding(Verdict.WORSE, "It could not be shown to tell people with diabetes from the rest.")]
    verdicts = {one.verdict for one in findings}
    return {
        "verdict": next(one for one in (Verdict.WORSE, Verdict.BETTER, Verdict.UNCLEAR) if one in verdicts),
        "findings": sorted(findings, key=lambda one: one.verdict is not Verdict.WORSE),
        "basis": "unseen_rows" if fresh else "same_record" if same_rows(candidate, active) else "own_records",
        "clinic_share": float((fresh.bench.entered > 0).mean()) if fresh else 0,  # of those rows
        "sides": sides,
        "checks": checks,
        "dropped": [name for name in active.about["predictors"] if name not in candidate.about["predictors"]],
        "bands": _band_changes(candidate, active, patients),
    }


def _here(candidate: AnyModel, trial: Trial | None, tested: Bench | None) -> Trial | None:
    """The candidate on the clinics' patients, unless its own trial is just that."""
    if trial and (from_the_clinics := trial.bench.entered > 0).any():
        return None if from_the_clinics.all() else trial.take(from_the_clinics)
    if not tested:
        return None
    return Trial(tested, tested.scores(candidate)).take(tested.unseen_by(candidate, even_to_calibrate=True))


def _worse(findings: list[Finding]) -> list[Finding]:
    return [one for one in findings if one.verdict is Verdict.WORSE]


def _band_changes(candidate: AnyModel, active: AnyModel, patients: Patients) -> dict[str, Any] | None:
    if not (patients.answers and isinstance(candidate, Model) and isinstance(active, Model)):
        return None
    table = tabulate(patients.answers)
    chances = (model.risk.predict_proba(table)[:, 0].round(5).tolist() for model in (active, candidate))
    now, then = (np.array([band.rank for band in map(band_of, some) if band]) for some in chances)
    counts = measures.confusion(now, then, 3) * patients.total / len(now)
    return {"counts": counts.round().astype(int).tolist(), "sampled": len(now) if len(now) < patients.total else 0}
