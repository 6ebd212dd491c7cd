"""Tells whether a model was trained on a set of rows, without holding any row.

It is a Bloom filter kept half full. It says yes to every second stranger, so it shows next to
nothing about one person, while a set of rows that it has seen stands out.
"""

import hashlib
import math
from collections.abc import Sequence

import numpy as np


def remember(rows: Sequence[bytes]) -> np.ndarray:
    bits = np.zeros(8 * math.ceil(len(rows) / math.log(2) / 8), dtype=bool)
    bits[_slots(rows, len(bits))] = True
    return np.packbits(bits)


def share_seen(memory: np.ndarray, rows: Sequence[bytes]) -> float:
    """The estimated share of these rows that were trained on; 0 where chance explains the hits."""
    bits = np.unpackbits(memory)
    fill, hits = bits.mean(), bits[_slots(rows, len(bits))].mean()
    beyond_chance = hits - fill > 4 * math.sqrt(fill * (1 - fill) / len(rows))
    return round(float((hits - fill) / (1 - fill)), 2) if beyond_chance else 0.0


def _slots(rows: Sequence[bytes], size: int) -> list[int]:
    return [int.from_bytes(hashlib.blake2b(key, digest_size=8).digest()) % size for key in rows]
