"""Trains and measures the model of a research questionnaire."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from predictor.clinical.questionnaires import LIFESTYLE
from predictor.clinical.retraining import OWN_DATA, Depth
from predictor.clinical.terms import Diagnosis

from . import descriptor_search, seen
from .bench import Bench, Scores, Trial
from .classifier import Classifier
from .dataset import Dataset
from .downloads import DataError
from .folds import folds
from .loading import lineage
from .measures import classification
from .pipeline import Pipeline, Recipe
from .progress import UNWATCHED, Progress
from .recipes import RECIPES
from .research_model import ResearchModel
from .table import Flags, Floats, take, usual_value

FEWEST_OF_EACH = 25
FEWEST_TO_REGRADE = 1000  # rows, before severity clusters and typical values are fitted again
CLASS_WORDS = ("without diabetes", "with diabetes", "with prediabetes")


def train(
    data: Dataset,
    recipe: str,
    seed: int,
    progress: Progress,
    depth: Depth = Depth.AFRESH,
    base: ResearchModel | None = None,
    public: Dataset | None = None,
) -> tuple[ResearchModel, Trial]:
    """Without some of the rows to measure it honestly, then again on all of them.

    `public` rows are only learned from. `base` is the model to recalibrate or fine-tune.
    """
    distinct = data[np.unique(data.groups, return_index=True)[1]]
    if distinct.counts.min() < FEWEST_OF_EACH:
        raise DataError(f"Training needs at least {FEWEST_OF_EACH} different people of each kind. {_holds(distinct)}")
    everything = data.joined(public) if public else data

    def learn(held: Flags, part: Progress) -> ResearchModel:
        rows = data[~held]
        if base is None:
            model = fit(everything[~np.pad(held, (0, len(everything) - len(data)))], RECIPES[recipe], seed, part)
            return _levelled(model, rows) if public else model
        pipeline = base.classifier.pipeline
        pipeline = pipeline.tuned(rows.rows, seed, part) if depth is Depth.FINE_TUNE else pipeline
        return _levelled(replace(base, classifier=replace(base.classifier, pipeline=pipeline)), rows)

    parts = folds(data.labels, data.groups, 5, seed)[: 5 if base else 1]
    span, logits = 0.9 / (len(parts) + 1), np.empty((len(data), data.classes))
    for number, rows in enumerate(parts):
        stage = f"Fold {number + 1} of {len(parts)}" if base else "Training, to measure it"
        first = learn(rows, progress.part(number * span, (number + 1) * span, stage))
        logits[rows] = first.classifier.logits(data[rows].table) + first.shift
    held = np.any(parts, axis=0)
    model = learn(np.zeros(len(data), bool), progress.part(len(parts) * span, 0.9, "Training on all the rows"))
    progress.part(0.9, 1, "Measuring it")
    baseline = np.empty_like(logits)
    for rows in parts:
        plain = fit(data[~rows], RECIPES["logistic"], seed)
        baseline[rows] = plain.classifier.logits(data[rows].table) + plain.shift

    own = logits[held, Diagnosis.DIABETES] - logsumexp(np.delete(logits[held], Diagnosis.DIABETES, axis=1), axis=1)
    bench = Bench.of_dataset(data[held])
    order = bench.scores(base).phone if base and depth is Depth.RECALIBRATE else own
    trial = Trial(bench, Scores(own, own, order, order))
    trained_on = {
        "depth": depth, "source": everything.source, "people": len(everything), "public": everything.public,
        "cases": int(everything.counts[Diagnosis.DIABETES]), "corrected_to": data.prevalence,
    }  # fmt: skip
    on = OWN_DATA if base else "a random fifth of the rows"
    about = {
        "questionnaire": data.questionnaire.name, "recipe": recipe, "seed": seed, "method": model.classifier.method,
        "predictors": model.classifier.fields, "trained_on": trained_on, "earlier": [],
        "held_out": {"on": on, **evaluate(replace(first, seen=(base or first).seen), data[held], logits[held])},
        "logistic": evaluate(plain, data[held], baseline[held]) | {"share_trained_on": 0},
        "summary": bench.summary(trial.scores),
    }  # fmt: skip
    if base is None:
        return replace(with_grades(model, data), about=about), trial
    return _built_on(base, replace(model, about=about), data, depth), trial


def _built_on(base: ResearchModel, model: ResearchModel, data: Dataset, depth: Depth) -> ResearchModel:
    if len(data) >= FEWEST_TO_REGRADE:
        typical, clusters = around(model.classifier.pipeline, data).typical, with_grades(model, data).clusters
        model = replace(model, typical=typical, clusters=clusters or base.clusters)
    return replace(model, about=model.about | lineage(base, depth), seen=base.seen + seen.remember(data.keys))


def fit(data: Dataset, recipe: Recipe, seed: int, progress: Progress = UNWATCHED) -> ResearchModel:
    return around(Pipeline.fit(recipe, data.rows, seed, progress), data)


def _real_shares(data: Dataset) -> Floats:
    return np.array([1 - data.prevalence, data.prevalence]) if data.prevalence else data.counts / len(data)


def _levelled(model: ResearchModel, data: Dataset) -> ResearchModel:
    """Shifted until it expects as many of each class as these rows hold."""
    logits, shares, real = model.classifier.logits(data.table), data.counts / len(data), _real_shares(data)

    def loss(shift: Floats) -> tuple[float, Floats]:
        value = logsumexp(logits + shift, axis=1).mean() - shares @ shift
        return value, softmax(logits + shift, axis=1).mean(axis=0) - shares

    shift = minimize(loss, np.zeros(data.classes), jac=True).x
    return replace(model, shift=shift + np.log(real / shares), prevalence=real)


def around(pipeline: Pipeline, data: Dataset) -> ResearchModel:
    """The model for a pipeline that was fitted to these rows."""
    classifier = Classifier.fitted(data.questionnaire, pipeline)
    well = take(data.table, data.labels == Diagnosis.NONE)
    typical = {
        field.name: np.array([usual_value(well[field.name], field) if field.name in classifier.fields else np.nan])
        for field in data.questionnaire.inputs
    }
    shares, real = data.counts / len(data), _real_shares(data)
    return ResearchModel(classifier, np.log(real / shares), real, None, typical, seen.remember(data.keys), {})


def with_grades(model: ResearchModel, data: Dataset) -> ResearchModel:
    if data.questionnaire is not LIFESTYLE:
        return model
    flagged = take(data.table, model.flags(model.predict_proba(data.table)))
    return replace(model, clusters=descriptor_search.for_serving(model.descriptors(flagged)))


def evaluate(model: ResearchModel, data: Dataset, logits: Floats | None = None) -> dict[str, Any]:
    """`logits` stand in for the model's own."""
    if data.counts.min() < 2:
        raise DataError(f"Measuring a model needs at least two people of each kind. {_holds(data)}")
    # On a 50/50 file the chances are first put on that footing, or accuracy and calibration would mean nothing.
    footing = np.log(data.counts / model.prevalence) if data.prevalence else 0
    logits = model.classifier.logits(data.table) + model.shift if logits is None else logits
    chances = softmax(logits + footing, axis=1)
    cases = int(data.counts[Diagnosis.DIABETES])
    return {
        "people": len(data),
        "cases": cases,
        "balanced": bool(data.prevalence),
        "share_trained_on": seen.share_seen(model.seen, data.keys),
        **classification(data.labels, chances),
        "observed_over_expected": round(cases / chances[:, Diagnosis.DIABETES].sum(), 3),
    }


def _holds(data: Dataset) -> str:
    return f"This data has {', '.join(f'{n:,} {words}' for n, words in zip(data.counts, CLASS_WORDS, strict=False))}."
