"""Tells whether a model was trained on a set of rows, without holding any row.

It is a Bloom filter kept half full. It says yes to every second stranger, so it shows next to
nothing about one person, while a set of rows that it has seen stands out.
"""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from predictor.clinical.catalogue import AGE, HBA1C

from .cohort import Subject

TELLING = (AGE, "height_cm", "weight_kg", HBA1C)


def remember(subjects: Sequence[Subject]) -> np.ndarray:
    bits = np.zeros(8 * math.ceil(len(subjects) / math.log(2) / 8), dtype=bool)
    bits[_slots(subjects, len(bits))] = True
    return np.packbits(bits)


def share_seen(memory: np.ndarray, subjects: Sequence[Subject]) -> float:
    """The estimated share of these rows that were trained on; 0 where chance explains the hits."""
    bits = np.unpackbits(memory)
    fill, hits = bits.mean(), bits[_slots(subjects, len(bits))].mean()
    beyond_chance = hits - fill > 4 * math.sqrt(fill * (1 - fill) / len(subjects))
    return round(float((hits - fill) / (1 - fill)), 2) if beyond_chance else 0.0


def _slots(subjects: Sequence[Subject], size: int) -> list[int]:
    keys = (" ".join(f"{subject.answers.number(name) or 0:.1f}" for name in TELLING) for subject in subjects)
    return [int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest()) % size for key in keys]
