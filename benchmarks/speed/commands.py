"""The commands. Those that read a large file need no database, and run without one."""

import random

from predictor.clinical.catalogue import SCREENING
from predictor.exchange.table import MOST_ROWS
from tests.people import labelled_csv

from ..people import as_csv, real_people
from . import targets
from .clinic import installation
from .imports import file_rows
from .measuring import Figure

TITLE = "Commands: time, peak memory"
FEWEST_LABELLED = 1000  # so that there are cases enough


def printing(where, expected, *arguments):
    figure, printed, _ = where.timed(*arguments)
    assert expected in printed, printed
    return figure


def scoring(where, people, columns, *options):
    (path := where.folder / "people.csv").write_bytes(as_csv(people, columns))
    figure, printed, _ = where.timed("score", path, *options)
    assert printed.count("\n") == len(people) + 1
    return figure


def of_rows(rows, figure):
    return Figure(figure.value, f"{rows:,} rows: {figure}")


def in_a_clinic(clinic):
    yield targets.ONE_ROW, scoring(clinic, real_people(1), SCREENING.by_name)
    yield "`status`", printing(clinic, "scoring", "status")
    yield "`card`", printing(clinic, "<svg", "card")
    if clinic.api("training-data/")["depths"]:
        line = ("train", "--depth", "recalibrate", "--out", clinic.folder / "model.safetensors")
        yield "`train --depth recalibrate`", printing(clinic, "AUC", *line)


def at_a_size(size):
    many, some = min(5 * size, MOST_ROWS), file_rows(size)
    with installation() as empty:
        yield "`score`", of_rows(many, scoring(empty, real_people(many), SCREENING.by_name))
        yield "`score --explain`", of_rows(some, scoring(empty, real_people(some), SCREENING.by_name, "--explain"))
        some, labelled = max(some, FEWEST_LABELLED), empty.folder / "labelled.csv"
        labelled.write_text(labelled_csv(some, random.getrandbits(32)))
        line = ("train", "--data", labelled, "--out", empty.folder / "model.safetensors")
        yield "`train --data`", of_rows(some, printing(empty, "AUC", *line))
        yield "`evaluate --data`", of_rows(some, printing(empty, "AUC", "evaluate", "--data", labelled))


def once(sizes):
    with installation() as empty:
        yield "`score --explain`, one row", scoring(empty, real_people(1), SCREENING.by_name, "--explain")
        yield "`train`, on the public data", printing(empty, "AUC", "train", "--out", empty.folder / "model")
        yield "`evaluate`, on the public data", printing(empty, "AUC", "evaluate")
