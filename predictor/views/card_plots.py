"""A model card's plots, from the numbers that training stored."""

from bisect import bisect_left
from itertools import count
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


def curve(name: str) -> Plot:
    """With only its diagonal so far."""
    title, along, description = CURVES[name]
    plot = Plot(title, description, Axis(along, 0, 1, percent=True), Axis("Cases found", 0, 1, percent=True))
    plot.add("guide", "", [(0, 0), (1, 1)])
    return plot


def finding(curves: Stored) -> list[Plot]:
    plots = {name: curve(name) for name in CURVES}
    for name, plot in plots.items():
        for tier in reversed(TIERS):
            if tier in curves:
                plot.add(tier, TIERS[tier], curves[tier][name])
        plot.add("ada", "ADA risk test", curves["phone"][f"ada_{name}"])
    return list(plots.values())


def calibration(curves: Stored) -> list[Plot]:
    plots = (
        given_against_found(title, [(tier, TIERS[tier], curves[tier][name]) for tier in TIERS if tier in curves])
        for name, title in CALIBRATION.items()
    )
    return list(filter(None, plots))


def given_against_found(title: str, series: list[tuple[str, str, list[Any]]]) -> Plot | None:
    """Each series is a style, a label and its points: the chance, and the share found with its interval."""
    if not (series := [one for one in series if one[2]]):
        return None
    top = 1.05 * max(max(point) for _, _, points in series for point in points)
    x, y = (Axis(label, 0, top, percent=True) for label in ("Chance given", "Share found"))
    plot = Plot(title, "True chances lie on the diagonal. Upright lines are 95 % intervals.", x, y)
    plot.add("guide", "", [(0, 0), (top, top)])
    for style, label, points in series:
        plot.add(f"{style} thin", "", *([(given, low), (given, high)] for given, _, low, high in points))
        plot.add(style, label, (point[:2] for point in points))
        plot.add(f"{style} dots", "", *([point[:2]] for point in points))
    return plot


def severity(grader: Stored) -> list[Plot]:
    return [_clusters(grader["clusters"], _grades(grader)), dendrogram(grader), _elbow(grader["clusters"]["elbow"])]


def _grades(grader: Stored) -> list[int]:
    return [bisect_left(grader["cuts"], centroid) for centroid in grader["clusters"]["centroids"]]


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


def dendrogram(grader: Stored) -> Plot:
    if "tree" in grader:
        return _paper_dendrogram(grader["tree"])
    merges, grades = grader["clusters"]["merges"], _grades(grader)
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


def _paper_dendrogram(tree: list[list[float]]) -> Plot:
    """From SciPy's linkage, in which each row joins two earlier nodes."""
    leaves, strokes, places = len(tree) + 1, [], count()

    def top_of(node: float) -> tuple[float, float]:
        if node < leaves:
            return next(places), 0
        first, second, height, _ = tree[int(node) - leaves]
        left, right = top_of(first), top_of(second)
        strokes.append([left, (left[0], height), (right[0], height), right])
        return (left[0] + right[0]) / 2, height

    top_of(2 * leaves - 2)
    x, y = Axis("Clusters", -1, leaves, numbered=False), Axis("Distance when joined", 0, 1.05 * max(r[2] for r in tree))
    plot = Plot("Dendrogram", "Centroid linkage joins the clusters. The last three branches are the grades.", x, y)
    plot.add("phone", "", *strokes)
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
