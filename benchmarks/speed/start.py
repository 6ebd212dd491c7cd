"""Starting the service: its first page, its first result, and what it uses at rest."""

import numpy as np

from ..people import real_people
from . import idle, targets
from .clinic import installation
from .measuring import timings, took

TITLE = "The clinic"
OTHERS = 10


def in_a_clinic(clinic):
    yield "Patients, assessments and audit rows", clinic.holds
    yield targets.FIRST_START, took(clinic.first_start)
    clinic.stop(clinic.launcher)
    people, seconds = real_people(1 + OTHERS), clinic.launch()
    first, others = timings(clinic.result, people[:1]), timings(clinic.result, people[1:], pause=0.07)
    yield targets.LATER_START, took(seconds)
    yield targets.FIRST_RESULT, took(first[0] - np.median(others))
    yield from idle.at_rest(clinic, targets.FRESH)


def once(sizes):
    with installation() as empty:
        runs = [empty.timed("--help") for _ in range(5)]
    assert all("score" in printed for _, printed, _ in runs)
    yield targets.HELP, took(np.median([figure.value for figure, _, _ in runs]))
