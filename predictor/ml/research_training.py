"""Trains and measures the model of a research questionnaire."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from predictor.clinical.questionnaires import LIFESTYLE
from predictor.clinical.terms import Diagnosis

from . import descriptor_search, seen
from .classifier import Classifier
from .dataset import Dataset
from .downloads import DataError
from .folds import folds
from .loop import Progress
from .measures import classification
from .pipeline import Pipeline, Recipe
from .recipes import RECIPES
from .research_model import ResearchModel
from .table import take, usual_value

FEWEST_OF_EACH = 25
CLASS_WORDS = ("without diabetes", "with diabetes", "with prediabetes")


def train(data: Dataset, recipe: str, seed: int, progress: Progress) -> ResearchModel:
    """Once on four fifths of the rows to measure it honestly, then again on all of them."""
    distinct = data[np.unique(data.groups, return_index=True)[1]]
    if distinct.counts.min() < FEWEST_OF_EACH:
        raise DataError(f"Training needs at least {FEWEST_OF_EACH} different people of each kind. {_holds(distinct)}")
    held = folds(data.labels, data.groups, 5, seed)[0]
    first = fit(data[~held], RECIPES[recipe], seed, lambda done: progress(0.45 * done))
    baseline = fit(data[~held], RECIPES["logistic"], seed)
    figures = {"on": "a random fifth of the rows", **evaluate(first, data[held])}
    model = with_grades(fit(data, RECIPES[recipe], seed, lambda done: progress(0.45 + 0.55 * done)), data)
    trained_on = {
        "source": data.source, "people": len(data), "cases": int(data.counts[Diagnosis.DIABETES]),
        "public": data.public, "corrected_to": data.prevalence,
    }  # fmt: skip
    about = {
        "questionnaire": data.questionnaire.name, "recipe": recipe, "seed": seed, "method": model.classifier.method,
        "predictors": model.classifier.fields, "trained_on": trained_on, "held_out": figures,
        "logistic": evaluate(baseline, data[held]),
    }  # fmt: skip
    return replace(model, about=about)


def fit(data: Dataset, recipe: Recipe, seed: int, progress: Progress = lambda done: None) -> ResearchModel:
    return around(Pipeline.fit(recipe, data.rows, seed, progress), data)


def around(pipeline: Pipeline, data: Dataset) -> ResearchModel:
    """The model for a pipeline that was fitted to these rows."""
    classifier, well = Classifier(data.questionnaire, pipeline), take(data.table, data.labels == Diagnosis.NONE)
    typical = {
        field.name: np.array([usual_value(well[field.name], field) if field.name in classifier.fields else np.nan])
        for field in data.questionnaire.inputs
    }
    shares = data.counts / len(data)
    real = np.array([1 - data.prevalence, data.prevalence]) if data.prevalence else shares
    return ResearchModel(classifier, np.log(real / shares), real, None, typical, seen.remember(_keys(data)), {})


def with_grades(model: ResearchModel, data: Dataset) -> ResearchModel:
    if data.questionnaire is not LIFESTYLE:
        return model
    flagged = take(data.table, model.flags(model.predict_proba(data.table)))
    return replace(model, clusters=descriptor_search.for_serving(model.descriptors(flagged)))


def evaluate(model: ResearchModel, data: Dataset) -> dict[str, Any]:
    if data.counts.min() < 2:
        raise DataError(f"Measuring a model needs at least two people of each kind. {_holds(data)}")
    # On a 50/50 file the chances are first put on that footing, or accuracy and calibration would mean nothing.
    footing = np.log(data.counts / model.prevalence) if data.prevalence else 0
    chances = softmax(model.classifier.logits(data.table) + model.shift + footing, axis=1)
    cases = int(data.counts[Diagnosis.DIABETES])
    return {
        "people": len(data),
        "cases": cases,
        "balanced": bool(data.prevalence),
        "share_trained_on": seen.share_seen(model.seen, _keys(data)),
        **classification(data.labels, chances),
        "observed_over_expected": round(cases / chances[:, Diagnosis.DIABETES].sum(), 3),
    }


def _keys(data: Dataset) -> list[bytes]:
    return [row.tobytes() for row in np.unique(np.nan_to_num(data.rows.x, nan=-1).round(3), axis=0)]


def _holds(data: Dataset) -> str:
    return f"This data has {', '.join(f'{n:,} {words}' for n, words in zip(data.counts, CLASS_WORDS, strict=False))}."
