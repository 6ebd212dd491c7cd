"""Scoring, explaining and charting on one core, beside the textbook way: stock LIME and a matplotlib PNG."""

import io
import os
from datetime import date

import django
import numpy as np

from predictor import installed
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.findings import judge
from predictor.clinical.validator import validate
from predictor.ml.table import tabulate

from ..people import real_people
from . import targets
from .measuring import Figure, seconds_for, span

TITLE = "Scored, explained and charted, on one core"
BACKGROUND, COMPARED, BATCH = 2000, 40, 32


def once(sizes):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    # These are late because the chart needs Django, and so that the service shares no pages with this process.
    from matplotlib import pyplot

    from predictor import chart
    from predictor.ml.model import Model

    from ..explanations import Stock

    model = Model.from_bytes(installed.shipped(SCREENING.name).read_bytes())
    answers = [validate(person, today=date.today()).answers for person in real_people(BACKGROUND)]
    stock = Stock(model, table := tabulate(answers))
    matrix, explainer = stock.matrix(table), stock.explainer(0)

    def textbook(row):
        figure = explainer.explain_instance(matrix[row], stock.classify).as_pyplot_figure()
        figure.savefig(io.BytesIO(), format="png")
        pyplot.close(figure)

    def ours(people):
        predictions = model.predict([(one, judge(one)) for one in people], explain=True)
        for one, found in zip(people, predictions, strict=True):
            assert "<svg" in chart.draw(found.explanation, found.p_diabetes, one, SCREENING)

    def each_way(row):
        """In turn, so that a change in the machine's speed falls on all three."""
        batch = answers[COMPARED + row * BATCH :][:BATCH]
        return seconds_for(textbook, row), seconds_for(ours, [answers[row]]), seconds_for(ours, batch) / BATCH

    times = slow, alone, together = np.median([each_way(row) for row in range(COMPARED)], axis=0)
    for name, seconds in zip(("The textbook way", "One at a time", f"In batches of {BATCH}"), times, strict=True):
        yield name, f"{1 / seconds:.1f} a second, {span(seconds)} each"
    yield targets.SCORING, Figure(slow / alone, f"{slow / alone:.1f} times; {slow / together:.1f} in batches")
