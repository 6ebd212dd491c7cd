"""Fits the risk model to a cohort: the recipe, then its calibration and the random-glucose update."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from predictor.clinical.catalogue import RANDOM, SCREENING
from predictor.clinical.terms import Diagnosis

from .calibration import FEWEST_CASES, fit_glucose_update, fit_platt
from .cohort import Cohort
from .features import matrix
from .folds import same_person
from .inputs import Encoder
from .parts.step import Rows
from .pipeline import Pipeline
from .progress import Progress
from .recipes import RECIPES
from .risk import NetworkCore, RecipeCore, RiskModel
from .table import VITALS_AND_LABS, without

HALF_LIFE = 3  # years; laboratories and diagnosis change, so recent survey cycles count for more
# The network is surer of the people it learned from than it should be of others, so the diabetes slope is shrunk.
# Both figures were measured within 2001-2012: the first on subsamples, the second by predicting each next cycle.
OPTIMISM = (5, 20)  # for each stage, the slope keeps cases ÷ (cases + this)
DRIFT = 0.9  # a survey's people are never quite those whom the model meets later


def fit_risk(cohort: Cohort, recipe: str, seed: int, progress: Progress, held_out: Cohort | None = None) -> RiskModel:
    if recipe != "cgru":
        pipeline = Pipeline.fit(RECIPES[recipe], three_classes(cohort), seed, progress)
        return _calibrate(RecipeCore.fitted(SCREENING, pipeline), cohort)
    from .network_fitting import fit_network  # a recalibration need not wait for torch

    encoder = Encoder.fit(cohort.table, cohort.diabetes)
    return _calibrate(NetworkCore(encoder, fit_network(cohort, encoder, seed, progress, held_out)), cohort)


def tune_risk(risk: RiskModel, cohort: Cohort, seed: int, progress: Progress, held_out: Cohort | None) -> RiskModel:
    """It keeps its calibration, which the caller then fits to these people."""
    if isinstance(risk.core, RecipeCore):
        tuned = risk.core.pipeline.tuned(three_classes(cohort, risk.core.inputs), seed, progress)
        return replace(risk, core=replace(risk.core, pipeline=tuned))
    from .network_fitting import tune_network

    return replace(risk, core=replace(risk.core, weights=tune_network(risk.core, cohort, seed, progress, held_out)))


def three_classes(cohort: Cohort, inputs: Sequence[str] = ()) -> Rows:
    x = matrix(SCREENING, cohort.table, inputs)
    labels = np.select([cohort.diabetes, cohort.prediabetes], [Diagnosis.DIABETES, Diagnosis.PREDIABETES])
    ids = [subject.id or f"row {row}" for row, subject in enumerate(cohort.subjects)]
    return Rows(x, labels, same_person(x, ids), len(Diagnosis))


def _calibrate(core: NetworkCore | RecipeCore, cohort: Cohort) -> RiskModel:
    rows = cohort.for_calibration
    rows = rows | (min(cohort.diabetes[rows].sum(), (~cohort.diabetes[rows]).sum()) < FEWEST_CASES)
    recency = 0.5 ** ((cohort.cycle.max() - cohort.cycle) / HALF_LIFE)
    glucose, drift = cohort.table[RANDOM], DRIFT if cohort.cycle.any() else 1
    platt, updates = [], []
    for table, optimism in zip((without(cohort.table, VITALS_AND_LABS), cohort.table), OPTIMISM, strict=True):
        logits, shares = core.raw_logits(table)
        # The second stage is judged on those whom it speaks for: everyone alike, where nobody has vitals or labs.
        speaks = (shares + 1e-3) / (shares.max() + 1e-3)
        (diabetes, prediabetes), weight, cases = logits.T, rows * recency * speaks, cohort.diabetes @ speaks
        for raw, label, eligible, shrinkage in (
            (diabetes, cohort.diabetes, np.True_, drift * cases / (cases + optimism)),
            (prediabetes, cohort.prediabetes, ~cohort.diabetes, 1),
        ):
            platt.append(line := fit_platt(raw, label, weight * eligible, shrinkage))
            read = eligible & ~np.isnan(glucose)
            updates.append(fit_glucose_update(np.polyval(line, raw[read]), glucose[read], label[read]))
    return RiskModel(core, np.reshape(platt, (2, 2, -1)), np.reshape(updates, (2, 2, -1)))
