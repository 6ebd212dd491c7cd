"""A GRU on the four features that survive recursive elimination by that GRU."""

from predictor.ml.parts.imputation import MeanImputation
from predictor.ml.parts.learners import NormedGRU
from predictor.ml.parts.scaling import MinMax
from predictor.ml.parts.selection import RecursiveElimination

CLEANING = (MeanImputation(), MinMax())
NETWORK = NormedGRU(epochs=200, rate=0.01, batch=32, clip=1.0, most_rows=130_000)
SELECTION = RecursiveElimination(NETWORK, down_to=4)
STEPS = (*CLEANING, SELECTION, NETWORK)
