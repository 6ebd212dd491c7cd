"""NumPy scores exactly what torch trained."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from predictor.ml import network
from predictor.ml.layers import arrays_of, filled, stored
from predictor.ml.parts.learners import CGRU, DeepNetwork, NormedGRU, SkipGRU
from predictor.ml.table import tabulate
from tests.people import AT_RISK, WELL, answers
from tests.service import ROOT

SCORE_WITH_EVERY_MODEL = """
import sys
from predictor import installed
from predictor.ml.loading import load
from tests import people, predictions, research
predictions.predict(load(installed.shipped("screening").read_bytes()), people.AT_RISK, explain=True)
for name, person in research.HIGH.items():
    research.predict(load(installed.shipped(name).read_bytes()), person, explain=True)
print("lime" in sys.modules, "torch" in sys.modules)
"""


@pytest.mark.parametrize("learner", [CGRU, DeepNetwork, NormedGRU, SkipGRU])
@pytest.mark.parametrize("columns", [4, 7])
@torch.no_grad()
def test_a_recipes_network_gives_the_same_logits_in_both(learner, columns):
    torch.manual_seed(0)
    weights = learner.network.untrained(columns, 3).double().eval()
    for parameter in weights.parameters():  # some begin as zeros or ones, which would hide a mistake
        parameter += 0.3 * torch.randn_like(parameter)
    x = np.random.default_rng(0).normal(size=(50, columns)) * np.geomspace(0.1, 1000, 50)[:, None]
    expected = learner.network.logits(weights, torch.from_numpy(x)).numpy()
    assert np.ptp(expected, axis=0).min() > 0.01
    assert learner.network.logits(stored(arrays_of(weights)), x) == pytest.approx(expected, abs=1e-9)


@torch.no_grad()
def test_the_screening_network_gives_the_same_logits_in_both(shipped):
    core = shipped.risk.core
    table = tabulate([answers(WELL), answers(AT_RISK), answers(AT_RISK, pulse_bpm=90, alt_u_l=60, hdl_mg_dl=33)])
    weights = filled(network.untrained(core.encoder.layout, core.outputs), core.weights).double().eval()
    expected = network.verdicts(weights, *map(torch.from_numpy, core.encoder.encode(table)), 2)[1].numpy()
    assert core.raw_logits(table)[0] == pytest.approx(expected, abs=1e-9)
    assert shipped.risk.single_precision.core.raw_logits(table)[0] == pytest.approx(expected, abs=1e-4)


def test_scoring_and_explaining_never_load_torch():
    command = [sys.executable, "-c", SCORE_WITH_EVERY_MODEL]
    assert subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout == "True False\n"
