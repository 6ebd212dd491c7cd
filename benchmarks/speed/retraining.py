"""From the API request to a candidate with its comparison, by the training worker."""

from tests.service import wait_for

from .clinic import is_done, median_and_longest
from .measuring import in_the_service

TITLE = "Retraining on the clinic: time, rise in the service's memory"
DEPTHS = {"recalibrate": "Recalibrate", "fine-tune": "Fine-tune", "afresh": "Train afresh"}


def retrain(clinic, choices):
    run = clinic.until(f"training-runs/{clinic.api('training-runs/', choices)['id']}/", is_done)
    assert run["model"], run


def in_a_clinic(clinic):
    held, waits = clinic.api("training-data/"), []
    yield "Labelled rows, cases", "{rows:,}, {cases:,}".format(**held["data"]["clinic"])
    for depth in held["depths"]:
        with clinic.patients_coming() as more:
            figure = in_the_service(clinic, retrain, clinic, {"depth": depth, "data": ["clinic"]})
        waits += more
        # Its process takes a moment to end, and would count in what the next one starts from.
        wait_for(lambda: not any(worker.children() for worker in clinic.process.children()))
        yield DEPTHS[depth], figure
    if waits:
        yield "A patient's wait meanwhile: median, longest", median_and_longest(waits)
