"""The Deep DNN paper's network on the values themselves. NearMiss and PseKNC both throw away what it needs."""

from .deep_dnn import CLEANING, NETWORK

STEPS = (*CLEANING, NETWORK)
