"""The `score` command on small and large files, and one explained result beside the textbook way."""

import csv
import io
import os
import sys
import tempfile
import time
from contextlib import suppress
from datetime import date
from pathlib import Path
from subprocess import DEVNULL

import django
import numpy as np
import psutil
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


def most_memory(process):
    """In MB, each second until it ends. A page that its processes share counts once."""
    most = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            most = max(most, sum(one.memory_full_info().pss for one in (process, *process.children())))
            process.wait(1)
    return most / 1e6


def time_the_command(people):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "people.csv")
        for rows, options in ((1, []), (1, ["--explain"]), (10_000, []), (10_000, ["--explain"]), (100_000, [])):
            with path.open("w", newline="") as file:
                writer = csv.DictWriter(file, SCREENING.by_name)
                writer.writeheader()
                writer.writerows(people[:rows])
            start, command = time.perf_counter(), [sys.executable, "-m", "diabetesapp", "score", path, *options]
            with (scored := Path(folder, "scored.csv")).open("w") as output:
                process = psutil.Popen(command, env=Service(folder).environment, stdout=output, stderr=DEVNULL)
                memory = most_memory(process)
            seconds = time.perf_counter() - start
            assert (process.returncode, scored.read_text().count("\n")) == (0, rows + 1)
            print(f"score {' '.join(options):9} {rows:7,} rows: {seconds:5.1f} s, {memory:.0f} MB")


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
