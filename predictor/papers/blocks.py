"""What a report is made of: paragraphs, tables and figures."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import matplotlib.figure
import numpy as np

from .studies import Trial, Trials, over_folds

MEASURES = {
    "auc": "AUC", "accuracy": "Accuracy", "sensitivity": "Sensitivity", "specificity": "Specificity",
    "precision": "Precision", "f1": "F1", "mcc": "MCC",
}  # fmt: skip


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Table:
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def markdown(self) -> str:
        return "\n".join(f"| {' | '.join(row)} |" for row in (self.headings, ["---"] * len(self.headings), *self.rows))


@dataclass(frozen=True)
class Figure:
    caption: str
    png: str  # in base 64
    wide: bool

    @classmethod
    def of(cls, drawing: matplotlib.figure.Figure, caption: str) -> Figure:
        drawing.savefig(png := io.BytesIO(), format="png", dpi=150)
        return cls(caption, base64.b64encode(png.getvalue()).decode(), drawing.get_figwidth() > 7)


Block = Text | Table | Figure


def spread(trials: list[Trial], figure: str) -> str:
    """The mean and the standard deviation over the folds."""
    values = over_folds(trials, figure)
    mean, deviation = values.mean(), values.std(ddof=1)
    if figure in ("auc", "mcc"):
        return f"{mean:.3f} ± {deviation:.3f}"
    return f"{100 * mean:.1f} ± {100 * deviation:.1f} %"


def comparison(caption: str, trials: Trials, names: Iterable[str] | None = None) -> Table:
    rows = [[name, *(spread(trials[name], figure) for figure in MEASURES)] for name in names or trials]
    return Table(caption, ["Model", *MEASURES.values()], rows)


def picks(trials: list[Trial], inputs: list[str]) -> list[list[str]]:
    """The inputs that each fold kept."""
    return [trial.pipeline.reads(inputs) for trial in trials]


def pooled(trials: list[Trial], part: str) -> np.ndarray:
    """Over all the folds, so that each row appears once."""
    return np.concatenate([getattr(trial, part) for trial in trials])
