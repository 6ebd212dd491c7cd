"""A model card's plots, from the numbers that training stored."""

from bisect import bisect_left
from typing import Any

from predictor.clinical.terms import TIERS, Severity

from .plots import Axis, Plot, Stroke

Stored = dict[str, Any]
CURVES = {
    "yield": (
        "Cases found against tests done",
        "People tested, highest chance first",
        "A higher line finds more cases with the same tests.",
    ),
    "roc": ("ROC curve", "People without diabetes who are tested", "The nearer the top left, the better."),
}
CALIBRATION = {"calibration": "Diabetes", "prediabetes_calibration": "Prediabetes"}


def finding(curves: Stored) -> list[Plot]:
    plots = []
    for name, (title, along, description) in CURVES.items():
        plot = Plot(title, description, Axis(along, 0, 1, percent=True), Axis("Cases found", 0, 1, percent=True))
        plot.add("guide", "", [(0, 0), (1, 1)])
        for tier in reversed(TIERS):
            if tier in curves:
                plot.add(tier, TIERS[tier], curves[tier][name])
        plot.add("ada", "ADA risk test", curves["phone"][f"ada_{name}"])
        plots.append(plot)
    return plots


def calibration(curves: Stored) -> list[Plot]:
    plots = []
    for name, title in CALIBRATION.items():
        if tiers := {tier: curves[tier][name] for tier in TIERS if tier in curves and curves[tier][name]}:
            top = 1.05 * max(max(point) for points in tiers.values() for point in points)
            x, y = (Axis(label, 0, top, percent=True) for label in ("Chance given", "Share found"))
            plot = Plot(title, "True chances lie on the diagonal. Upright lines are 95 % intervals.", x, y)
            plot.add("guide", "", [(0, 0), (top, top)])
            for tier, points in tiers.items():
                plot.add(f"{tier} thin", "", *([(given, low), (given, high)] for given, _, low, high in points))
                plot.add(tier, TIERS[tier], (point[:2] for point in points))
                plot.add(f"{tier} dots", "", *([point[:2]] for point in points))
            plots.append(plot)
    return plots


def severity(grader: Stored) -> list[Plot]:
    clusters = grader["clusters"]
    grades = [bisect_left(grader["cuts"], centroid) for centroid in clusters["centroids"]]
    return [_clusters(clusters, grades), _dendrogram(clusters["merges"], grades), _elbow(clusters["elbow"])]


def _clusters(clusters: Stored, grades: list[int]) -> Plot:
    centroids, sizes = clusters["centroids"], clusters["sizes"]
    plot = Plot(
        "K-means clusters",
        f"{sum(sizes):,} people with diabetes in {len(sizes)} clusters, before the fixed limits apply.",
        Axis("Severity index", centroids[0] - 0.3, centroids[-1] + 0.3),
        Axis("People", 0, 1.05 * max(sizes)),
    )
    for grade in Severity:
        bars = (
            [(x, 0), (x, size)] for x, size, rank in zip(centroids, sizes, grades, strict=True) if rank == grade.rank
        )
        plot.add(f"{grade} bars", grade.capitalize(), *bars)
    return plot


def _dendrogram(merges: list[list[Any]], grades: list[int]) -> Plot:
    plot = Plot(
        "Dendrogram",
        "Ward's linkage joins the clusters. Each grade takes whole branches.",
        Axis("Clusters, mildest first", -1, len(grades), numbered=False),
        Axis("Distance when joined", 0, 1.05 * merges[-1][1]),
    )
    # Each branch by its first cluster: its last cluster, and the point at its top.
    branches = {leaf: (leaf, float(leaf), 0.0) for leaf in range(len(grades))}
    strokes: dict[int | None, list[Stroke]] = {}
    for gap, height in merges:
        first = max(leaf for leaf in branches if leaf <= gap)
        joined = {first: branches[first], gap + 1: branches.pop(gap + 1)}
        for start, (last, x, y) in joined.items():
            strokes.setdefault(grades[start] if grades[start] == grades[last] else None, []).append(
                [(x, y), (x, height)]
            )
        (_, left, _), (last, right, _) = joined.values()
        within = grades[first] if grades[first] == grades[last] else None
        strokes.setdefault(within, []).append([(left, height), (right, height)])
        branches[first] = (last, (left + right) / 2, height)
    plot.add("across", "", *strokes[None])
    for grade in Severity:
        plot.add(grade, grade.capitalize(), *strokes.get(grade.rank, []))
    return plot


def _elbow(left_over: list[float]) -> Plot:
    plot = Plot(
        "Elbow",
        f"Three K-means clusters leave {100 * left_over[2]:.0f} % of the index's variance unexplained.",
        Axis("Number of clusters", 0.5, len(left_over) + 0.5),
        Axis("Variance within clusters", 0, 1.03, percent=True),
    )
    points = list(enumerate(left_over, 1))
    plot.add("phone", "", points)
    plot.add("phone dots", "", *([point] for point in points))
    return plot
