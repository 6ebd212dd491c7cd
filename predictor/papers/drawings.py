"""Figures that more than one paper has."""

from collections.abc import Sequence
from itertools import cycle

import matplotlib
import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.metrics import roc_curve

from predictor.ml.dataset import Dataset
from predictor.ml.features import features
from predictor.ml.measures import confusion
from predictor.ml.table import Floats

from .blocks import Figure, pooled
from .studies import Trial, Trials, over_folds

COLOURS = ("#0b6670", "#b4500f", "#5b3f9e", "#1b2a30", "#3a9aa5", "#a3275f", "#71838a")
DASHES = ("-", "--", "-.", ":")
CLASSES = ("No diabetes", "Diabetes", "Prediabetes")

matplotlib.rcParams.update(
    {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
)


def canvas(panels: int = 1, across: int = 4, height: float = 3.6) -> tuple[matplotlib.figure.Figure, list[Axes]]:
    columns = min(panels, across)
    rows = -(-panels // columns)
    drawing = matplotlib.figure.Figure((5 if panels == 1 else 10.5, height * rows), layout="constrained")
    return drawing, [drawing.add_subplot(rows, columns, panel + 1) for panel in range(panels)]


def lines(axes: Axes, series: dict[str, tuple[Floats, Floats]], x: str, y: str) -> None:
    """They differ in pattern as well as colour."""
    for (label, points), colour, dash in zip(series.items(), cycle(COLOURS), cycle(DASHES)):
        axes.plot(*points, label=label, color=colour, linestyle=dash)
    axes.set(xlabel=x, ylabel=y)
    if len(series) > 1:
        axes.legend(fontsize=8)


def frame(data: Dataset) -> pd.DataFrame:
    return pd.DataFrame(data.rows.x, columns=list(features(data.questionnaire)))


def _grid(axes: Axes, values: np.ndarray, names: Sequence[str], how: str, dark: np.ndarray) -> None:
    axes.set_xticks(range(len(names)), names)
    axes.set_yticks(range(len(names)), names)
    for (row, column), value in np.ndenumerate(values):
        colour, size = "white" if dark[row, column] else "black", 9 if len(names) < 5 else 55 / len(names) + 1.5
        axes.text(column, row, format(value, how), ha="center", va="center", color=colour, fontsize=size)


def correlations(data: Dataset) -> Figure:
    found = frame(data).assign(Diabetes=data.labels == 1).corr()
    drawing, (axes,) = canvas(height=4.8)
    axes.imshow(found, cmap="RdBu_r", vmin=-1, vmax=1)
    _grid(axes, found.to_numpy(), list(found.columns), "z.2f", abs(found.to_numpy()) > 0.6)
    axes.tick_params(labelsize=7)
    axes.tick_params("x", rotation=90)
    return Figure.of(drawing, "Pearson correlations between the inputs and the label.")


def roc(trials: Trials, caption: str) -> Figure:
    drawing, (axes,) = canvas(height=4.8)
    series = {
        f"{name}, {over_folds(some, 'auc').mean():.3f}": roc_curve(
            pooled(some, "labels"), pooled(some, "chances")[:, 1]
        )[:2]
        for name, some in trials.items()
    }
    axes.plot([0, 1], [0, 1], color="#cfd9dc")
    lines(axes, series, "False positive rate", "True positive rate")
    return Figure.of(drawing, f"{caption} Each row counts once, when held out. The key has the mean AUC.")


def confusions(trials: Trials, caption: str) -> Figure:
    drawing, panels = canvas(len(trials), across=3, height=4.8 if len(trials) == 1 else 3)
    for axes, (name, some) in zip(panels, trials.items(), strict=True):
        counts = confusion(pooled(some, "labels"), pooled(some, "called"), some[0].chances.shape[1])
        axes.imshow(counts, cmap="Blues", vmin=0)
        _grid(axes, counts, CLASSES[: len(counts)], ",", counts > 0.6 * counts.max())
        axes.set(title=name, xlabel="Predicted", ylabel="True")
    return Figure.of(drawing, f"{caption} Each row counts once, when held out.")


def learning_curves(trial: Trial, caption: str) -> Figure:
    history = trial.learned("history")
    drawing, panels = canvas(2, height=3.2)
    epochs = np.arange(1.0, len(history) + 1)
    for column, (axes, label) in enumerate(zip(panels, ("Loss", "Accuracy"), strict=True)):
        series = {"Training": (epochs, history[:, column]), "Validation": (epochs, history[:, 2 + column])}
        lines(axes, series, "Epoch", label)
        axes.locator_params("x", integer=True)
    return Figure.of(drawing, f"{caption} The validation rows are a fifth of the first fold's training rows.")


def violins(axes: Axes, groups: dict[str, pd.Series], label: str) -> None:
    parts = axes.violinplot([values.dropna() for values in groups.values()], showmedians=True)
    for body, colour in zip(parts["bodies"], COLOURS, strict=False):  # type: ignore[call-overload]
        body.set_facecolor(colour)
    axes.set_xticks(range(1, len(groups) + 1), list(groups))
    axes.set(ylabel=label)
