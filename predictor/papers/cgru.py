"""The CGRU and its severity grades, on BRFSS."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram

from predictor.clinical.questionnaires import AGE_BANDS, LIFESTYLE
from predictor.ml import descriptor_search
from predictor.ml.dataset import Dataset
from predictor.ml.descriptor_search import GRADES, Clusters
from predictor.ml.recipes import cgru
from predictor.ml.table import Floats, under

from . import drawings
from .blocks import Block, Figure, Table, Text, comparison, pooled
from .drawings import COLOURS, canvas, lines
from .peers import BASELINES
from .sources import Sources
from .studies import Study, Trial, Trials

TITLE = "CGRU and severity"
CITATION = (
    "Leveraging a hybrid convolutional gated recursive diabetes prediction and severity grading model "
    "through a mobile app"
)
BEST_SHOWN, ELBOW = 8, 10


def studies(sources: Sources) -> list[Study]:
    return [Study(sources.of(LIFESTYLE), sources.folds(5), {"CGRU": cgru.STEPS} | BASELINES, "99.99 %, AUC 0.99")]


def describe(results: dict[Study, Trials]) -> Iterator[Block]:
    ((study, trials),) = results.items()
    data, own = study.data, trials[study.own]
    people = drawings.frame(data)
    ceiling = pd.crosstab(data.groups, data.labels).max(axis=1).sum() / len(data)
    yield Text(
        f"There are {len(data):,} rows and {people.isna().sum().sum():,} blanks. As in the paper, "
        f"{', '.join(LIFESTYLE.dropped)} are dropped, which leaves {people.shape[1]} columns. People with the same "
        f"answers have different labels, so a model that memorised these rows would reach only {100 * ceiling:.2f} %."
    )
    yield comparison("Half of these people have diabetes.", trials)
    yield _exploration(people)
    yield drawings.correlations(data)
    yield _layers(own[0])
    yield drawings.learning_curves(own[0], "Loss and accuracy.")
    yield drawings.roc(trials, "ROC curves.")
    yield drawings.confusions({study.own: own}, "Confusion matrix.")
    rows = np.concatenate([np.flatnonzero(study.held_out(fold)) for fold in range(study.folds)])
    yield from _severity(data[rows[pooled(own, "called") == 1]])


def _exploration(people: pd.DataFrame) -> Figure:
    drawing, (scatter, cholesterol, stroke) = canvas(3)
    counts = people.groupby(["BMI", "PhysHlth"]).size().reset_index(name="people")
    scatter.scatter(counts.BMI, counts.PhysHlth, s=np.sqrt(counts.people), color=COLOURS[0], alpha=0.5, linewidths=0)
    scatter.set(xlabel="BMI", ylabel="Days of poor physical health")
    shares = 100 * people.pivot_table("HighChol", "Age", "Sex")
    series = {name: (shares.index.to_numpy(), shares[code].to_numpy()) for name, code in (("Women", 1), ("Men", 0))}
    lines(cholesterol, series, "Age", "With high cholesterol, %")
    cholesterol.set_xticks(range(0, len(AGE_BANDS), 2), [band[:2] for band in AGE_BANDS[::2]])
    groups = {name: people.MentHlth[people.Stroke == code] for code, name in enumerate(("No stroke", "Stroke"))}
    drawings.violins(stroke, groups, "Days of poor mental health")
    return Figure.of(
        drawing, "BMI against physical health, high cholesterol by age and sex, and mental health by stroke."
    )


def _layers(trial: Trial) -> Table:
    names = {
        "cgru.embedding": "Embedding", "cgru.blank": "Embedding", "cgru.conv": "Conv1d, ReLU and max-pool",
        "cgru.gru": "GRU", "head.0": "Flatten and dense", "head.2": "Dense and softmax", "direct": "Linear path",
    }  # fmt: skip
    sizes = dict.fromkeys(names.values(), 0)
    for name, weights in under("network.", trial.pipeline.steps[-1].arrays).items():
        sizes[next(label for start, label in names.items() if name.startswith(start))] += weights.size
    rows = [[name, f"{size:,}"] for name, size in (sizes | {"In all": sum(sizes.values())}).items()]
    return Table("The network. The paper's has 16,705 weights.", ["Layer", "Weights"], rows)


def _severity(flagged: Dataset) -> Iterator[Block]:
    columns = {str(name): values.to_numpy() for name, values in drawings.frame(flagged).items()}
    ranked, served = descriptor_search.search(columns, list(columns)), descriptor_search.for_serving(columns)
    yield Text(
        f"{len(flagged):,} people were predicted to have diabetes when held out. Of every combination of two or three "
        f"descriptors, {len(ranked):,} gave three clusters of at least three people. The lowest global variance goes "
        "to yes-or-no answers, whatever they mean. So the product takes the best three that describe physical "
        "health and leave a tenth of people in each grade. The data has no measure of severity to check this against."
    )
    shown = [*ranked[:BEST_SHOWN], *filter(None, [served])]
    rows = [
        [
            f"{ranked.index(one) + 1}{', by the product’s rule' * (one is served)}",
            ", ".join(one.descriptors),
            f"{one.variance:.2f}",
        ]
        + [f"{size:,}" for size in one.sizes]
        for one in shown
    ]
    yield Table(
        "The descriptor search, with the clusters' sizes.",
        ["Rank", "Descriptors", "Global variance", "Low", "Moderate", "High"],
        rows,
    )
    yield _clusters(ranked[0], ranked[0].sizes, columns, "The paper's ranking")
    if served:
        yield _clusters(
            served, served.counts(columns), columns, "The product's rule, which grades by the nearest centroid"
        )


def _clusters(found: Clusters, people: list[int], columns: dict[str, Floats], caption: str) -> Figure:
    drawing, (tree, elbow, grades) = canvas(3, height=3.2)
    dendrogram(np.array(found.tree), ax=tree, no_labels=True, link_color_func=lambda _: COLOURS[0])
    tree.set(xlabel="K-means clusters", ylabel="Distance between centroids")
    scaled, counts = found.scaled(columns), np.arange(1, ELBOW + 1)
    distortion = np.array([descriptor_search.k_means(scaled, int(count))[0].inertia_ for count in counts]) / len(scaled)
    lines(elbow, {"": (counts.astype(float), distortion)}, "Clusters", "Distortion for each person")
    bars = grades.bar([grade.capitalize() for grade in GRADES], people, color=COLOURS[0])
    grades.bar_label(bars, fmt="{:,.0f}")
    grades.set(ylabel="People")
    return Figure.of(drawing, f"{caption}, on {', '.join(found.descriptors)}: dendrogram, elbow and grade counts.")
