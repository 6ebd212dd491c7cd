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


def same_person(x: Floats, ids: Sequence[str] = ()) -> np.ndarray:
    """A group for each row, shared by rows with the same values or the same ID."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    same_values = np.unique(np.nan_to_num(x, nan=np.inf), axis=0, return_inverse=True)[1]
    if not ids:
        return same_values
    same_id = len(x) + np.unique(ids, return_inverse=True)[1]
    links = coo_array((np.ones(len(x)), (same_values, same_id)), shape=(2 * len(x), 2 * len(x)))
    return connected_components(links, directed=False)[1][same_values]
