"""Whether a model behaves as a clinician would expect, on real people."""

import numpy as np

from predictor.clinical.catalogue import RANDOM

from .comparisons import reweighed
from .evaluation import HIDDEN_FROM
from .layout import RISK_FLAGS
from .risk import RiskModel
from .table import OPTIONAL, Table, size, without

ROUNDING = 1e-9


def wrong_way(model: RiskModel, table: Table) -> dict[str, float]:
    """For each change for the worse, the share of people whose risk it lowers, from the phone or with labs."""

    def given(name: str, value: float) -> Table:
        return table | {name: np.full(size(table), value)}

    changes = {name: (given(name, 1 - risky), given(name, risky)) for name, risky in RISK_FLAGS.items()} | {
        "general_health": (table, table | {"general_health": np.minimum(table["general_health"] + 1, 4)}),
        **{name: (table, table | {name: table[name] + 5}) for name in ("weight_kg", "waist_cm", RANDOM)},
        "weight_and_waist": (table, reweighed(table, 1.1)),
    }
    shares = {}
    for name, pair in changes.items():
        before, after = (
            np.array([model.logits(without(one, hidden))[:, 0] for hidden in (HIDDEN_FROM["random_glucose"], [])])
            for one in pair
        )
        shares[name] = round(float((after < before - ROUNDING).any(axis=0).mean()), 5)
    return shares


def blank_shifts(model: RiskModel, table: Table, tier: str) -> dict[str, float]:
    """For each optional input of the tier, how far the mean risk moves when nobody gives it, as a share of itself."""
    table = without(table, HIDDEN_FROM[tier])
    mean = model.predict_proba(table)[:, 0].mean()
    return {
        name: round(float(model.predict_proba(without(table, [name]))[:, 0].mean() / mean - 1), 4)
        for name in OPTIONAL
        if not np.isnan(table[name]).all()
    }
