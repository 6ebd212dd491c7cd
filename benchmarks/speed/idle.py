"""What the embedded service uses at rest, over all its processes."""

import time

from . import imports, retraining, targets
from .measuring import Figure, over_the_tree, resident

SETTLING, WATCHED = 3, 10  # seconds


def cpu_seconds(process):
    """With that of any child which has ended."""
    return over_the_tree(process, lambda one: sum(one.cpu_times()[:4]))


def at_rest(clinic, goals, remark=""):
    if clinic.stack != "embedded":
        return
    time.sleep(SETTLING)
    before = cpu_seconds(clinic.process)
    time.sleep(WATCHED)
    share, memory = (cpu_seconds(clinic.process) - before) / WATCHED, resident(clinic.process)
    proportional = over_the_tree(clinic.process, lambda one: one.memory_full_info().pss) / 1e6
    clinic.timed("status")  # which fails if a worker has died, and so uses nothing
    yield goals[0], Figure(share, f"{100 * share:.1f} %{remark}")
    yield goals[1], Figure(memory, f"{memory:,.0f} MB ({proportional:,.0f} MB){remark}")


def in_a_clinic(clinic):
    if clinic.stack != "embedded":
        return
    if not clinic.api("imports/")["results"]:
        imports.bring_in(clinic, imports.new_people(imports.file_rows(clinic.size)))
    if not clinic.api("training-runs/")["results"]:
        retraining.retrain(clinic, {"data": ["public"]})
    yield from at_rest(clinic, targets.AFTER_WORK)
