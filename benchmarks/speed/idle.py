"""What the embedded service uses at rest, over all its processes."""

import time

from . import imports, retraining, targets
from .clinic import is_done
from .measuring import Figure, over_the_tree, resident

TITLE = "Idle after an import and a retraining"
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
    if not any(map(is_done, clinic.api("imports/")["results"])):
        imports.bring_in(clinic, imports.new_people(imports.file_rows(clinic.size)))
    if not any(map(is_done, clinic.api("training-runs/")["results"])):
        retraining.retrain(clinic, {"depth": "afresh", "data": ["public"]})
    clinic.until(f"imports/{clinic.api('imports/')['results'][0]['id']}/", imports.is_explained, 0.5)
    yield from at_rest(clinic, targets.AFTER_WORK)
    workers = {one.cmdline()[one.cmdline().index("--queue") + 1]: one for one in clinic.process.children()}
    yield "RSS of the web process", f"{clinic.process.memory_info().rss / 1e6:,.0f} MB"
    for queue, process in sorted(workers.items()):
        yield f"RSS of the {queue} worker", f"{resident(process):,.0f} MB"
