"""Tells whether a model was trained on a set of rows, without holding any row.

It is a Bloom filter kept half full. It says yes to every second stranger, so it shows next to
nothing about one person, while a set of rows that it has seen stands out. Its no is certain.
A model has one for each training that went into it.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence

import numpy as np

from .table import Flags

Memory = tuple[np.ndarray, ...]


def remember(rows: Sequence[bytes]) -> Memory:
    hashes = np.unique(_hashes(rows))
    bits = np.zeros(8 * math.ceil(len(hashes) / math.log(2) / 8), dtype=bool)
    bits[hashes % len(bits)] = True
    return (np.packbits(bits),)


def share_seen(memory: Memory, rows: Sequence[bytes]) -> float:
    """The estimated share of these rows that were trained on; 0 where chance explains the hits."""
    return max((round(share, 2) for _, share in _recognised(memory, rows)), default=0.0)


def strangers(memory: Memory, rows: Sequence[bytes]) -> Flags:
    """All the rows, unless it recognises the set. Then those that it has certainly not seen: half of the new ones."""
    return ~np.any([np.zeros(len(rows), dtype=bool), *(hits for hits, _ in _recognised(memory, rows))], axis=0)


def arrays(memory: Memory) -> dict[str, np.ndarray]:
    return {f"seen.{number}": one for number, one in enumerate(memory)}


def from_arrays(stored: dict[str, np.ndarray]) -> Memory:
    return tuple(stored[f"seen.{number}"] for number in range(sum(name.startswith("seen.") for name in stored)))


def _recognised(memory: Memory, rows: Sequence[bytes]) -> Iterator[tuple[Flags, float]]:
    hashes = _hashes(rows)
    distinct = np.unique(hashes, return_index=True)[1]  # a repeated row is no further evidence
    for bits in map(np.unpackbits, memory if len(rows) else ()):
        fill, hits = bits.mean(), bits[hashes % len(bits)].astype(bool)
        if (excess := hits[distinct].mean() - fill) > 4 * math.sqrt(fill * (1 - fill) / len(distinct)):
            yield hits, float(excess / (1 - fill))


def _hashes(rows: Sequence[bytes]) -> np.ndarray:
    digests = b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in rows)
    return np.frombuffer(digests, dtype=">u8").astype(np.uint64)
