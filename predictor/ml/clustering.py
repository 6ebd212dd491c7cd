"""Fits a severity grader: K-means, hierarchical merging, and the search over descriptors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.metrics import roc_auc_score

from predictor.clinical.grading import floor
from predictor.clinical.terms import Basis

from .cohort import Subject
from .severity import CANDIDATES, GLYCAEMIA, Grader
from .table import Floats, Table, tabulate

SMALL_CLUSTERS = 24
SMALLEST_GRADE = 0.1  # as a share of people
FEWEST_PEOPLE = 300


def gradable(subjects: Sequence[Subject], basis: Basis) -> list[Subject]:
    return [s for s in subjects if s.has_diabetes and (basis is Basis.PROVISIONAL or s.label)]


def fit_grader(subjects: Sequence[Subject], basis: Basis, seed: int) -> Grader | None:
    """The combination whose grades best separate albuminuria. None where the data cannot tell."""
    people = [subject for subject in gradable(subjects, basis) if not np.isnan(subject.albuminuria)]
    if len(people) < FEWEST_PEOPLE:
        return None
    table = tabulate([subject.answers for subject in people])
    albuminuria = [subject.albuminuria for subject in people]
    floors = [floor(s.answers)[0].rank if basis is Basis.MEASURED else 0 for s in people]
    best, best_separation = None, 0.5
    for names in _combinations(basis):
        if grader := _cluster(table, basis, names, seed):
            ranks = np.maximum(grader.ranks(table), floors)
            balanced = np.bincount(ranks, minlength=3).min() >= SMALLEST_GRADE * len(people)
            if balanced and (separation := roc_auc_score(albuminuria, ranks)) > best_separation:
                best, best_separation = grader, separation
    return best


def _combinations(basis: Basis) -> Iterator[tuple[str, ...]]:
    for count in (2, 3):
        for names in combinations(CANDIDATES[basis], count):
            if basis is Basis.PROVISIONAL or GLYCAEMIA in names:
                yield names


def _cluster(table: Table, basis: Basis, names: tuple[str, ...], seed: int) -> Grader | None:
    values = {name: np.atleast_2d(CANDIDATES[basis][name].worse(table)) for name in names}
    scales = {name: (np.nanmean(v, axis=1).tolist(), np.nanstd(v, axis=1).tolist()) for name, v in values.items()}
    grader = Grader(basis, scales, [], [], [])
    index = grader.index(table)
    clusters = min(SMALL_CLUSTERS, len(np.unique(index.round(6))))
    if clusters < 3:
        return None
    kmeans = KMeans(clusters, n_init=3, random_state=seed).fit(index[:, None])
    order = kmeans.cluster_centers_[:, 0].argsort()
    centroids, sizes = kmeans.cluster_centers_[order, 0], np.bincount(kmeans.labels_, minlength=clusters)[order]
    cuts = _merge_to_three(centroids, sizes)
    return replace(grader, cuts=cuts, centroids=centroids.tolist(), sizes=sizes.tolist()) if len(cuts) == 2 else None


def _merge_to_three(centroids: Floats, sizes: np.ndarray) -> list[float]:
    # SciPy takes no weights, so each centroid is repeated in proportion to its cluster. Ward's
    # linkage is the distance between centroids weighted by size, which favours grades of a useful size.
    points = np.repeat(centroids, np.ceil(sizes / sizes.sum() * 400).astype(int))
    groups = fcluster(linkage(points[:, None], method="ward"), 3, criterion="maxclust")
    return [float(points[edge : edge + 2].mean()) for edge in np.flatnonzero(np.diff(groups))]
