"""Six tanh layers on the principal components of a PseKNC encoding, after NearMiss."""

from predictor.ml.parts.balance import NearMiss, Recalibration
from predictor.ml.parts.imputation import MeanImputation
from predictor.ml.parts.learners import DeepNetwork
from predictor.ml.parts.linear import PrincipalComponents
from predictor.ml.parts.pseknc import PseKNC, Quartiles
from predictor.ml.parts.scaling import MinMax

CLEANING = (MeanImputation(), MinMax())
NETWORK = DeepNetwork(epochs=100, rate=1e-3, batch=64, decay=0.01, patience=10, most_rows=500_000)
STEPS = (*CLEANING, NearMiss(), Quartiles(), PseKNC((1, 2, 3)), PrincipalComponents(), NETWORK, Recalibration())
