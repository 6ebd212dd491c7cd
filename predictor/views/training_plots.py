"""The plots of a run, a comparison and the monitor."""

from typing import Any

from predictor.clinical.sampling import FEWEST_IN_A_STRATUM, Stratum
from predictor.models.monitoring import Outcomes

from . import card_plots
from .plots import Axis, Plot

Stored = dict[str, Any]
STYLES = ("phone", "second")


def losses(curves: list[Any]) -> list[Plot]:
    plots = []
    for stage, points in curves:
        values = [loss for point in points for loss in point]
        margin = (max(values) - min(values)) / 10 or 0.01
        plot = Plot(
            stage,
            f"The loss on training rows is now {points[-1][0]:.3f}.",
            Axis("Steps of training", 0.5, max(len(points), 6) + 0.5),
            Axis("Loss", min(values) - margin, max(values) + margin),
        )
        for style, label, line in zip(
            STYLES, ("Training rows", "Held-out rows"), zip(*points, strict=True), strict=False
        ):
            plot.add(style, label, enumerate(line, 1))
            plot.add(f"{style} dots", "", [(len(line), line[-1])])
        plots.append(plot)
    return plots


def side_by_side(sides: list[Stored]) -> list[Plot]:
    roc = card_plots.curve("roc")
    for style, side in zip(STYLES, sides, strict=True):
        roc.add(style, side["name"], side["roc"])
    bins = [(style, side["name"], side["calibration"]) for style, side in zip(STYLES, sides, strict=True)]
    return [roc, *filter(None, [card_plots.given_against_found("Calibration", bins)])]


def dendrograms(sides: list[Stored]) -> list[Plot]:
    plots = []
    for graders in zip(*(side["model"].metadata["severity"] for side in sides), strict=False):
        same = graders[0] == graders[1]
        for side, grader in list(zip(sides, graders, strict=True))[: 1 if same else 2]:
            plots.append(plot := card_plots.dendrogram(grader))
            plot.title = f"{'Both models' if same else side['name']}: {grader.get('basis', 'provisional')} grade"
    return plots


def outcomes(found: Outcomes) -> Plot | None:
    tallies = [
        tally
        for one, tally in found.strata.items()
        if tally.tested >= FEWEST_IN_A_STRATUM and one is not Stratum.SYMPTOMS
    ]
    points = sorted([tally.predicted / tally.tested, *tally.share] for tally in tallies)
    return card_plots.given_against_found("Those without symptoms", [("phone", "", points)])
