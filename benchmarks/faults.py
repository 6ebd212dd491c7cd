"""The fault run at full length, on both stacks. It exits 1 if a submission is lost or doubled, or a log leaks."""

import sys
import tempfile

from tests import faults

from .report import table

SUBMISSIONS, ROUNDS, WORKERS = 2000, 5, 2

if __name__ == "__main__":
    found = {}
    for stack in ("embedded", "PostgreSQL and Redis"):
        with tempfile.TemporaryDirectory() as folder:
            found[stack] = faults.run(stack, folder, SUBMISSIONS, ROUNDS, WORKERS)
    figures = {
        "Faults": lambda one: one.faults.total(),
        "Submissions acknowledged": lambda one: len(one.acknowledged),
        "Tries that got no answer": lambda one: one.unanswered["no answer"],
        "Tries that got 503": lambda one: one.unanswered[503],
        "Tries that got another error": lambda one: (
            one.unanswered.total() - one.unanswered[503] - one.unanswered["no answer"]
        ),
        "Jobs taken over from a dead worker": lambda one: one.taken_over,
        "People with anything but one result": lambda one: len(one.wrong),
        "Lines logged": lambda one: one.logs.count("\n"),
        "Names, answers or tokens in them": lambda one: len(one.leaked),
    }
    table(
        "Faults", ["", *found], [[name, *(f"{get(one):,}" for one in found.values())] for name, get in figures.items()]
    )
    sys.exit(any(one.wrong or one.leaked for one in found.values()))
