"""Logistic regression, the baseline of every paper."""

from predictor.ml.parts.imputation import MeanImputation
from predictor.ml.parts.linear import Logistic
from predictor.ml.parts.scaling import MinMax

STEPS = (MeanImputation(), MinMax(), Logistic())
