"""Fits a severity grader: the search over descriptors, K-means, and hierarchical merging."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np

from predictor.clinical.grading import floor
from predictor.clinical.terms import Basis

from .cohort import Subject
from .measures import auc
from .severity import CANDIDATES, GLYCAEMIA, Grader
from .table import Floats, Table, tabulate

SMALL_CLUSTERS, BRANCHES, ELBOW = 32, 16, 8
SMALLEST_GRADE = 0.15  # as a share of people; it leaves room for a tenth in another population
FEWEST_PEOPLE = 300
FURTHEST_MOVE = 0.5  # of a cut, on the index, where there are no complications to check it by


class Yardsticks(NamedTuple):
    floors: np.ndarray
    albuminuria: Floats
    retinopathy: Floats


class Tree(NamedTuple):
    clusters: dict[str, Any]
    gaps: list[float]  # between its main branches


def gradable(subjects: Sequence[Subject], basis: Basis) -> list[Subject]:
    return [s for s in subjects if s.has_diabetes and (basis is Basis.PROVISIONAL or s.label)]


def fit_grader(subjects: Sequence[Subject], basis: Basis) -> Grader | None:
    """The descriptors and cuts that best separate albuminuria. None where the data cannot tell."""
    people = [subject for subject in gradable(subjects, basis) if not np.isnan(subject.albuminuria)]
    if len(people) < FEWEST_PEOPLE:
        return None
    table = tabulate([subject.answers for subject in people])
    yardsticks = Yardsticks(
        np.array([floor(s.answers)[0].rank if basis is Basis.MEASURED else 0 for s in people]),
        np.array([s.albuminuria for s in people]),
        np.array([s.retinopathy for s in people]),
    )
    damaged = yardsticks.albuminuria == 1
    ranked = sorted(_candidates(table, basis), key=lambda one: -auc(damaged, one.index(table)).value)
    return next(filter(None, (_cut(grader, grader.index(table), yardsticks) for grader in ranked)), None)


def recluster(grader: Grader, subjects: Sequence[Subject]) -> Grader | None:
    """The same index, clustered on these people. None where they are too few, or too unlike the earlier ones.

    Each cut moves to the nearest gap between branches, so that a grade still means what it meant for complications.
    """
    people = [subject.answers for subject in gradable(subjects, grader.basis)]
    if len(people) < FEWEST_PEOPLE or not (tree := _tree(index := grader.index(tabulate(people)))):
        return None
    cuts = [min(tree.gaps, key=lambda gap: abs(gap - cut)) for cut in grader.cuts]
    if cuts[0] >= cuts[1] or np.abs(np.subtract(cuts, grader.cuts)).max() > FURTHEST_MOVE:
        return None
    return replace(grader, cuts=cuts, clusters=tree.clusters | {"elbow": _elbow(index)})


def _candidates(table: Table, basis: Basis) -> Iterator[Grader]:
    scales = {}
    for name, descriptor in CANDIDATES[basis].items():
        values = np.atleast_2d(descriptor.worse(table))
        zeros = np.nanmean(values, axis=1) if descriptor.healthy is None else np.array([descriptor.healthy])
        scales[name] = zeros.tolist(), np.nanstd(values, axis=1).tolist()
    for count in (2, 3, 4):
        for names in combinations(scales, count):
            if basis is Basis.PROVISIONAL or GLYCAEMIA in names:
                yield Grader(basis, {name: scales[name] for name in names}, [], {})


def _cut(grader: Grader, index: Floats, yardsticks: Yardsticks) -> Grader | None:
    """The tree's main branches are shared out among the three grades.

    Its last three would follow the index's spread alone, and lump the healthiest in with the average.
    """
    if not (tree := _tree(index)):
        return None
    separation, cuts = max((_separation(index, pair, yardsticks), pair) for pair in combinations(tree.gaps, 2))
    return replace(grader, cuts=list(cuts), clusters=tree.clusters | {"elbow": _elbow(index)}) if separation else None


def _tree(index: Floats) -> Tree | None:
    if len(np.unique(index.round(6))) < 2 * SMALL_CLUSTERS:
        return None
    clusters = _k_means(index, SMALL_CLUSTERS)
    order = clusters.cluster_centers_[:, 0].argsort()
    centroids, sizes = clusters.cluster_centers_[order, 0], np.bincount(clusters.labels_)[order]
    merges = ward(centroids, sizes)
    gaps = sorted(float(centroids[gap : gap + 2].mean()) for gap, _ in merges[1 - BRANCHES :])
    return Tree({"centroids": centroids.round(4).tolist(), "sizes": sizes.tolist(), "merges": merges}, gaps)


def _elbow(index: Floats) -> list[float]:
    return [round(_k_means(index, count).inertia_ / len(index) / index.var(), 4) for count in range(1, ELBOW + 1)]


def _k_means(index: Floats, count: int) -> Any:
    """It starts from evenly spaced ranks, so no seed moves a grade."""
    from sklearn.cluster import KMeans  # a recalibration with few cases need not wait for it

    start = np.quantile(np.unique(index.round(6)), (np.arange(count) + 0.5) / count)
    return KMeans(count, init=start[:, None], n_init=1, random_state=0).fit(index[:, None])


def ward(centroids: Floats, sizes: np.ndarray) -> list[tuple[int, float]]:
    """Ward's linkage, which SciPy has only without weights. On a line only neighbours merge.

    Each merge, in order, is the cluster left of the gap that it closes, and its height.
    """
    edges, merges = list(range(len(sizes) + 1)), []
    while len(edges) > 2:
        people = np.add.reduceat(sizes, edges[:-1])
        means = np.add.reduceat(centroids * sizes, edges[:-1]) / people
        heights = np.diff(means) * np.sqrt([2 * left * right / (left + right) for left, right in pairwise(people)])
        merges.append((edges.pop(int(heights.argmin()) + 1) - 1, round(float(heights.min()), 3)))
    return merges


def _separation(index: Floats, cuts: tuple[float, float], yardsticks: Yardsticks) -> float:
    """Albuminuria in `high` ÷ `low`, less two standard errors. 0 if a grade is small or a yardstick does not rise."""
    ranks = np.maximum(np.searchsorted(cuts, index), yardsticks.floors)
    people = np.bincount(ranks, minlength=3)
    if people.min() < SMALLEST_GRADE * len(ranks):
        return 0
    cases, asked = np.bincount(ranks, yardsticks.albuminuria), ~np.isnan(yardsticks.retinopathy)
    retinopathy = np.bincount(ranks, yardsticks.retinopathy == 1) / np.bincount(ranks, asked).clip(min=1)
    if not cases[0] or (np.diff([cases / people, retinopathy]) <= 0).any():
        return 0
    error = np.sqrt((1 / cases - 1 / people)[[0, 2]].sum())
    return float(cases[2] / people[2] / (cases[0] / people[0]) * np.exp(-2 * error))
