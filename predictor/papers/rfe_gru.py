"""RFE-GRU and its five baselines, on Pima."""

from collections.abc import Iterator
from dataclasses import replace

from predictor.clinical.questionnaires import PIMA
from predictor.ml.dataset import Dataset
from predictor.ml.features import features
from predictor.ml.parts.linear import Logistic
from predictor.ml.parts.step import Step
from predictor.ml.pipeline import Recipe
from predictor.ml.recipes.rfe_gru import CLEANING, NETWORK, SELECTION, STEPS

from . import drawings
from .blocks import Block, Figure, Table, Text, comparison, picks
from .drawings import CLASSES, canvas
from .peers import BASELINES, LOGISTIC, Peer
from .sources import Sources
from .studies import Study, Trials

TITLE = "RFE-GRU"
CITATION = "A novel RFE-GRU model for diabetes classification using PIMA Indian dataset"
OWN, WITH_RFE, TO_THE_END = "RFE-GRU", " with RFE", "RFE-GRU after all 200 epochs"
THEIR_FOUR = ("Glucose", "BloodPressure", "Insulin", "BMI")
PEERS = ("Random forest", "Histogram gradient boosting, rate 0.01", "Nearest neighbours", "Naive Bayes")
FIVE: dict[str, Step] = {LOGISTIC: Logistic(), **{name: Peer(name) for name in PEERS}}
SELECTED: dict[str, Recipe] = {OWN: STEPS}
SELECTED |= {name + WITH_RFE: (*CLEANING, SELECTION, step) for name, step in FIVE.items()}
WHOLE: dict[str, Recipe] = {name: (*CLEANING, step) for name, step in ({"GRU": NETWORK} | FIVE).items()}


def studies(sources: Sources) -> list[Study]:
    variants = SELECTED | WHOLE | BASELINES | {TO_THE_END: (*CLEANING, SELECTION, replace(NETWORK, patience=None))}
    return [Study(sources.of(PIMA), sources.folds(5), variants, "90.7 %, AUC 0.928")]


def describe(results: dict[Study, Trials]) -> Iterator[Block]:
    ((study, trials),) = results.items()
    people = drawings.frame(study.data)
    yield Text("A zero glucose, pressure, skinfold, insulin or BMI is a blank, and gets the training rows' mean.")
    yield comparison(
        "The six models with RFE, and the GRU when it is not stopped early.", trials, [*SELECTED, TO_THE_END]
    )
    yield comparison("The six models without RFE.", trials, WHOLE)
    kept = picks(trials[OWN], list(features(PIMA)))
    rows = [["The paper", ", ".join(THEIR_FOUR)], *([f"Fold {n}", ", ".join(four)] for n, four in enumerate(kept, 1))]
    yield Table("The four features that RFE keeps.", ["", "Features"], rows)
    summary = people.describe().T.assign(count=people.isna().sum())
    rows = [[str(name), *(f"{value:.4g}" for value in row)] for name, row in summary.iterrows()]
    yield Table("The data.", ["", "Blanks", "Mean", "SD", "Least", "25 %", "Median", "75 %", "Most"], rows)
    yield drawings.correlations(study.data)
    yield drawings.roc({name: trials[name] for name in SELECTED}, "ROC curves with RFE.")
    yield from _distributions(study.data)
    yield drawings.confusions({name: trials[name] for name in SELECTED}, "Confusion matrices with RFE.")
    yield drawings.learning_curves(trials[OWN][0], "Loss and accuracy.")


def _distributions(data: Dataset) -> Iterator[Figure]:
    people = drawings.frame(data)
    (violins, violin_panels), (boxes, box_panels) = (canvas(people.shape[1], 4, height) for height in (2.6, 1.2))
    for (name, values), violin, box in zip(people.items(), violin_panels, box_panels, strict=True):
        drawings.violins(violin, {CLASSES[label]: values[data.labels == label] for label in (0, 1)}, str(name))
        box.boxplot(values.dropna(), orientation="horizontal", widths=0.6)
        box.set(title=name, yticks=[])
    yield Figure.of(violins, "Violin plots of each feature by label, with the medians marked.")
    yield Figure.of(boxes, "Box plots of each feature.")
