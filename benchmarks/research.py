"""Each research questionnaire through `score` and the API, and its explanation beside stock LIME's."""

import tempfile
import time
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from lime.lime_tabular import LimeTabularExplainer

from predictor import installed
from predictor.clinical.questionnaires import RESEARCH
from predictor.clinical.validator import validate
from predictor.ml import public_data
from predictor.ml.loading import load
from predictor.ml.table import take
from tests.people import DATASETS
from tests.service import Service

from .report import table
from .service import POLL, timings

SENT, COMPARED = 100, 30


def typed(data):
    """Its public rows as someone would type them, less the few that the validator would refuse."""
    columns = {}
    for field in data.questionnaire.inputs:
        values = pd.Series(data.table[field.name])
        columns[field.name] = values.map(dict(enumerate(field.choices)) if field.choices else "{:g}".format).where(
            values.notna(), ""
        )
    people = pd.DataFrame(columns).sample(min(len(data), 5000), random_state=1).to_dict("records")
    return [one for one in people if not validate(one, today=date.today(), questionnaire=data.questionnaire).problems]


def timed(job, *arguments):
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def time_score(service, name, people, rows, *options):
    path = Path(service.folder, "people.csv")
    pd.DataFrame(people).sample(rows, replace=True, random_state=1).to_csv(path, index=False)
    return f"{timed(lambda: service.run('score', path, '--questionnaire', name, *options).check_returncode()):.1f} s"


def time_api(service, name, people):
    times = timings(lambda person: service.assess(person, POLL, name), people[:SENT])
    return f"{np.median(times):.0f} ms, {np.percentile(times, 95):.0f} ms"


def beside_stock_lime(data):
    """The same model and people, on one thread. Stock LIME takes no blank, so there it gets the median."""
    model, fields = load(installed.shipped(data.questionnaire.name).read_bytes()), data.questionnaire.inputs
    x = pd.DataFrame({field.name: data.table[field.name] for field in fields})
    x, choices = x.fillna(x.median()).to_numpy(), [n for n, field in enumerate(fields) if field.choices]
    stock = LimeTabularExplainer(x, categorical_features=choices, random_state=0)

    def classify(samples):
        return model.predict_proba({field.name: column for field, column in zip(fields, samples.T, strict=True)})

    times = [
        (timed(model.explain, take(data.table, np.array([row]))), timed(stock.explain_instance, x[row], classify))
        for row in np.random.default_rng(1).permutation(len(x))[:COMPARED]
    ]
    ours, theirs = 1000 * np.median(times, axis=0)
    return f"{ours:.1f} ms, {theirs:.0f} ms"


if __name__ == "__main__":
    columns = {}
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        service.start("--port", service.port)
        service.add_clinic()
        for name, questionnaire in RESEARCH.items():
            people = typed(data := public_data.load(questionnaire, DATASETS))
            sizes = ((1,), (100_000,), (1000, "--explain"))
            scoring = [time_score(service, name, people, *size) for size in sizes]
            columns[f"`{name}`"] = [time_api(service, name, people), *scoring, beside_stock_lime(data)]
    titles = (
        "API, submit to result: median, 95th percentile", "`score`, 1 row", "`score`, 100,000 rows",
        "`score --explain`, 1,000 rows", "One explanation: ours, stock LIME's",
    )  # fmt: skip
    table("Research questionnaires", ["", *columns], list(zip(titles, *columns.values(), strict=True)))
