"""Fits the risk model to a cohort: the network, then its calibration and the random-glucose update."""

from dataclasses import replace

import numpy as np

from predictor.clinical.catalogue import RANDOM

from .calibration import FEWEST_CASES, fit_glucose_update, fit_platt
from .cohort import Cohort
from .inputs import Encoder
from .network_fitting import Progress, fit_network
from .risk import RiskModel
from .table import VITALS_AND_LABS, without

HALF_LIFE = 3  # years; laboratories and diagnosis change, so recent survey cycles count for more
# The network is surer of the people it learned from than it should be of others, so the diabetes slope is shrunk.
# Both figures were measured within 2001-2012: the first on subsamples, the second by predicting each next cycle.
OPTIMISM = (5, 20)  # for each stage, the slope keeps cases ÷ (cases + this)
DRIFT = 0.9  # a survey's people are never quite those whom the model meets later


def fit_risk(cohort: Cohort, seed: int, progress: Progress) -> RiskModel:
    encoder = Encoder.fit(cohort.table, cohort.diabetes)
    network = fit_network(cohort, encoder, seed, progress).double().eval()
    return _calibrate(RiskModel(encoder, network, np.empty(0), np.empty(0)), cohort)


def _calibrate(model: RiskModel, cohort: Cohort) -> RiskModel:
    rows = cohort.for_calibration
    rows = rows | (min(cohort.diabetes[rows].sum(), (~cohort.diabetes[rows]).sum()) < FEWEST_CASES)
    recency = 0.5 ** ((cohort.cycle.max() - cohort.cycle) / HALF_LIFE)
    glucose, drift = cohort.table[RANDOM], DRIFT if cohort.cycle.any() else 1
    platt, updates = [], []
    for table, optimism in zip((without(cohort.table, VITALS_AND_LABS), cohort.table), OPTIMISM, strict=True):
        logits, shares = model.raw_logits(table)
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
    return replace(model, platt=np.reshape(platt, (2, 2, -1)), glucose=np.reshape(updates, (2, 2, -1)))
