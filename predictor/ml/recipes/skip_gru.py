"""Skip-GRU with gradient clipping, on the features that RSFS-MPA selects."""

from predictor.ml.parts.imputation import PolynomialImputation
from predictor.ml.parts.learners import SkipGRU
from predictor.ml.parts.scaling import MinMax
from predictor.ml.parts.selection import SwarmSelection

CLEANING = (MinMax(), PolynomialImputation())
SELECTION = SwarmSelection("RSFS-MPA", agents=30, rounds=100)
NETWORK = SkipGRU(epochs=150, rate=1e-3, batch=32, decay=0.1, clip=1.0, most_rows=120_000)
STEPS = (*CLEANING, SELECTION, NETWORK)
