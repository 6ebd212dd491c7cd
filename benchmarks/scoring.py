"""The `score` command on small and large files, and one explained result beside the textbook way."""

import csv
import io
import os
import resource
import tempfile
import time
from datetime import date
from pathlib import Path

import django
import numpy as np
from matplotlib import pyplot

from predictor.clinical.catalogue import SCREENING
from predictor.clinical.findings import judge
from predictor.clinical.validator import validate
from predictor.ml.model import SHIPPED, Model
from predictor.ml.table import tabulate
from tests.service import Service

from .explanations import Stock
from .people import real_people

COMPARED = 50


def time_the_command(people):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "people.csv")
        for rows, options in ((1, []), (1, ["--explain"]), (10_000, []), (10_000, ["--explain"]), (100_000, [])):
            with path.open("w", newline="") as file:
                writer = csv.DictWriter(file, SCREENING.by_name)
                writer.writeheader()
                writer.writerows(people[:rows])
            start = time.perf_counter()
            finished = Service(folder).run("score", path, *options)
            assert (finished.returncode, finished.stdout.count("\n")) == (0, rows + 1)
            print(f"score {' '.join(options):9} {rows:7,} rows: {time.perf_counter() - start:5.1f} s")
    print(
        f"The most memory that any took: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6:.0f} MB"
    )


def compare_with_the_textbook(people):
    """Both use the same model on one thread. The textbook way is stock LIME and a matplotlib PNG."""
    from predictor import chart  # Django must be set up first

    model = Model.from_bytes(SHIPPED.read_bytes())
    answers = [validate(person, today=date.today()).answers for person in people]
    table = tabulate(answers)
    stock = Stock(model, table)
    matrix, explainer = stock.matrix(table), stock.explainer(0)

    def textbook(row):
        figure = explainer.explain_instance(matrix[row], stock.classify).as_pyplot_figure()
        figure.savefig(io.BytesIO(), format="png")
        pyplot.close(figure)

    def ours(row):
        (found,) = model.predict([(answers[row], judge(answers[row]))], explain=True)
        chart.draw(found.explanation, found.p_diabetes, answers[row], SCREENING)

    times = {textbook: [], ours: []}
    for row in range(COMPARED):
        for way, taken in times.items():
            start = time.perf_counter()
            way(row)
            taken.append(1000 * (time.perf_counter() - start))
    slow, fast = (np.median(taken) for taken in times.values())
    print(f"Explained and charted: {fast:.1f} ms, against {slow:.0f} ms the textbook way ({slow / fast:.0f} times)")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    sample = real_people(100_000)
    time_the_command(sample)
    compare_with_the_textbook(sample[:2000])
