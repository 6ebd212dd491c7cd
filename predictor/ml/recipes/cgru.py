"""The convolutional GRU. On `screening` it gives way to `network.py`, which is this with guarantees of direction."""

from predictor.ml.parts.imputation import MeanImputation
from predictor.ml.parts.learners import CGRU
from predictor.ml.parts.scaling import NormalScores

NETWORK = CGRU(epochs=20, rate=3e-3, decay=0.05, one_cycle=True, most_rows=1_500_000)
STEPS = (NormalScores(), MeanImputation(), NETWORK)
