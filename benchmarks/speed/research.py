"""Each research questionnaire through its page, the API and `score`, and its explanation beside stock LIME's."""

import random
from datetime import date
from functools import cache, partial
from itertools import islice

import numpy as np
import pandas as pd

from predictor import installed
from predictor.clinical.questionnaires import RESEARCH
from predictor.clinical.validator import validate
from predictor.ml import public_data
from predictor.ml.table import take
from tests.people import DATASETS

from .browser import Browser
from .clinic import installation
from .commands import of_rows, scoring
from .imports import file_rows
from .measuring import repeated, seconds_for, span
from .pages import opening
from .submit import PAUSE

TITLE = "Research questionnaires"
SENT, COMPARED = 7, 15


@cache
def public(name):
    return public_data.load(RESEARCH[name], DATASETS)


def drawn(name, count):
    """Public rows as someone would type them, less the few that the validator would refuse."""
    data, columns = public(name), {}
    for field in data.questionnaire.inputs:
        values = pd.Series(data.table[field.name])
        typed = values.map(dict(enumerate(field.choices)) if field.choices else "{:g}".format)
        columns[field.name] = typed.where(values.notna(), "")
    rows = pd.DataFrame(columns).sample(2 * count + 10, replace=True, random_state=random.getrandbits(32))
    people = rows.to_dict("records")
    valid = (one for one in people if not validate(one, today=date.today(), questionnaire=RESEARCH[name]).problems)
    return list(islice(valid, count))


def in_a_clinic(clinic):
    staff, (patient,) = Browser(clinic).sign_in(), clinic.some_patients(1)
    forms = [f"/patients/{patient['id']}/research/{name}/" for name in RESEARCH]
    yield "Their forms: median, longest", opening(staff, forms, "<form")
    for name in RESEARCH:
        send = partial(clinic.result, questionnaire=name)
        yield f"`{name}` by API, submit to result", repeated(send, drawn(name, SENT), PAUSE)


def at_a_size(size):
    with installation() as empty:
        for name in RESEARCH:
            people = drawn(name, file_rows(size))
            yield f"`score`, `{name}`", of_rows(len(people), scoring(empty, people, people[0], "--questionnaire", name))


def once(sizes):
    for name in RESEARCH:
        yield f"One explanation for `{name}`: ours, stock LIME's", beside_stock_lime(public(name))


def beside_stock_lime(data):
    """The same model and people, on one thread. Stock LIME takes no blank, so there it gets the median."""
    from lime.lime_tabular import LimeTabularExplainer  # late, so that the service shares no pages with this process

    from predictor.ml.loading import load

    model, fields = load(installed.shipped(data.questionnaire.name).read_bytes()), data.questionnaire.inputs
    x = pd.DataFrame({field.name: data.table[field.name] for field in fields})
    x, choices = x.fillna(x.median()).to_numpy(), [n for n, field in enumerate(fields) if field.choices]
    stock = LimeTabularExplainer(x, categorical_features=choices, random_state=0)

    def classify(samples):
        return model.predict_proba({field.name: column for field, column in zip(fields, samples.T, strict=True)})

    def both(row):
        person = take(data.table, np.array([row]))
        return seconds_for(model.explain, person), seconds_for(stock.explain_instance, x[row], classify)

    return ", ".join(map(span, np.median([both(row) for row in random.sample(range(len(x)), COMPARED)], axis=0)))
