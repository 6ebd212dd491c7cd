"""Reproduces the four papers: their experiments, cross-validated without leakage, and the report's contents.

A paper's module has `TITLE`, `CITATION`, `studies` and `describe`.
"""

NAMES = ("cgru", "skip-gru", "rfe-gru", "deep-dnn")
