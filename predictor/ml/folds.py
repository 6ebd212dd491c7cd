"""Splits rows so that no person, and no repeated row, is on both sides."""

from collections.abc import Sequence

import numpy as np

from .table import Flags, Floats


def folds(labels: np.ndarray, groups: np.ndarray, count: int, seed: int) -> list[Flags]:
    """Each fold's held-out rows. Groups are dealt out class by class, so the folds have a like mix."""
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(first))
    turn = shuffled[np.argsort(labels[first][shuffled], kind="stable")].argsort()
    return [turn[group_of] % count == fold for fold in range(count)]


def same_person(x: Floats, *keys: Sequence[str]) -> np.ndarray:
    """A group for each row, shared by rows with the same values or the same key of any one kind, such as an ID."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    groups, rows = np.unique(np.nan_to_num(x, nan=np.inf), axis=0, return_inverse=True)[1], len(x)
    for key in keys:
        links = coo_array(
            (np.ones(rows), (groups, rows + np.unique(key, return_inverse=True)[1])), (2 * rows, 2 * rows)
        )
        groups = np.unique(connected_components(links, directed=False)[1][groups], return_inverse=True)[1]
    return groups
