"""The CGRU paper's severity grades: K-means, centroid linkage, and a search over every combination of descriptors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np

from predictor.clinical.outcome import Grade
from predictor.clinical.questionnaires import LIFESTYLE
from predictor.clinical.terms import Basis

from .severity import GRADES, graded
from .table import Floats

SMALL_CLUSTERS = 12
FEWEST_MEMBERS = 3
SMALLEST_SERVED = 0.1  # each grade's share of people
# The `lifestyle` answers that describe someone's physical health, and in which more is worse.
HEALTH = ("HighBP", "HighChol", "BMI", "Stroke", "HeartDiseaseorAttack", "GenHlth", "PhysHlth")


@dataclass(frozen=True)
class Clusters:
    descriptors: list[str]
    scales: list[float]  # standard deviations
    centroids: list[list[float]]  # [3 grades from the mildest, descriptors], scaled
    sizes: list[int]
    variance: float  # the paper's global variance: each descriptor's within each cluster, summed
    tree: list[list[float]]  # SciPy's linkage of the small clusters

    def scaled(self, columns: Mapping[str, Floats]) -> Floats:
        return np.column_stack([columns[name] for name in self.descriptors]) / self.scales

    def ranks(self, columns: Mapping[str, Floats]) -> np.ndarray:
        """By the nearest centroid. A blank counts as the mean.

        Each centroid is first raised to the one before it, so that a worse answer never gives a lower grade.
        """
        x = self.scaled(columns)
        x = np.where(np.isnan(x), np.average(self.centroids, axis=0, weights=self.sizes), x)
        return ((x[:, None] - np.maximum.accumulate(self.centroids)) ** 2).sum(axis=2).argmin(axis=1)

    def counts(self, columns: Mapping[str, Floats]) -> list[int]:
        return np.bincount(self.ranks(columns), minlength=len(GRADES)).tolist()

    def grade(self, columns: Mapping[str, Floats]) -> Iterator[Grade]:
        above = self.scaled(columns) - np.average(self.centroids, axis=0, weights=self.sizes)
        for rank, row in zip(self.ranks(columns), above.tolist(), strict=True):
            scores = list(zip(row, self.descriptors, strict=True))
            counted = [(score, name) for score, name in scores if not np.isnan(score)]
            yield graded(GRADES[rank], Basis.PROVISIONAL, counted, [name for score, name in scores if np.isnan(score)])

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        if set(stored["descriptors"]) - LIFESTYLE.by_name.keys():
            raise ValueError("unknown descriptors")
        return cls(**stored)


def search(columns: Mapping[str, Floats], names: Sequence[str], sizes: Iterable[int] = (2, 3)) -> list[Clusters]:
    """Every legitimate clustering, from the lowest global variance."""
    found = (cluster({name: columns[name] for name in some}) for size in sizes for some in combinations(names, size))
    return sorted(filter(None, found), key=lambda one: one.variance)


def for_serving(columns: Mapping[str, Floats]) -> Clusters | None:
    """The paper's ranking alone would grade people by such things as their sex and their health cover."""
    for one in search(columns, HEALTH, sizes=[3]):
        if min(*one.sizes, *one.counts(columns)) >= SMALLEST_SERVED * sum(one.sizes):
            return one
    return None


def k_means(x: Floats, count: int) -> tuple[Any, np.ndarray]:
    """scikit-learn's fit, and each row's cluster. Answers repeat, so it runs on the distinct rows with their counts."""
    from pandas import DataFrame
    from sklearn.cluster import KMeans

    same = DataFrame(x).groupby(list(range(x.shape[1]))).ngroup().to_numpy()
    _, first, counts = np.unique(same, return_index=True, return_counts=True)
    fitted = KMeans(min(count, len(first)), n_init=3, random_state=0).fit(x[first], sample_weight=counts)
    return fitted, fitted.labels_[same]


def cluster(columns: Mapping[str, Floats]) -> Clusters | None:
    """Those with all of these descriptors take part. None unless there are three clusters of at least three."""
    from scipy.cluster.hierarchy import linkage

    x = np.column_stack(list(columns.values()))
    x = x[~np.isnan(x).any(axis=1)]
    if len(x) < len(GRADES) * FEWEST_MEMBERS or not (scales := x.std(axis=0)).all():
        return None
    fitted, member_of = k_means(x := x / scales, SMALL_CLUSTERS)
    if fitted.n_clusters < len(GRADES):
        return None
    tree = linkage(fitted.cluster_centers_, "centroid")
    # Centroid linkage can merge at a lower height than before, so the tree is cut by order and not by height.
    for merged, pair in enumerate(tree[: 1 - len(GRADES), :2], fitted.n_clusters):
        member_of = np.where(np.isin(member_of, pair), merged, member_of)
    members = sorted((x[member_of == one] for one in np.unique(member_of)), key=lambda some: some.mean())
    if len(members) < len(GRADES) or min(map(len, members)) < FEWEST_MEMBERS:
        return None
    centroids = [some.mean(axis=0).round(6).tolist() for some in members]
    variance = float(sum(some.var(axis=0).sum() for some in members))
    return Clusters(list(columns), scales.tolist(), centroids, list(map(len, members)), variance, tree.tolist())
