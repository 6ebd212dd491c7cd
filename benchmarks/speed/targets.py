"""What the product is held to. A part yields one of these in place of a row's name."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    what: str
    goal: str
    is_met: Callable[[float], bool]


def within(what, seconds):
    return Target(
        what, f"{seconds:g} s" if seconds >= 0.5 else f"{1000 * seconds:g} ms", lambda value: value <= seconds
    )


def submitting(way):
    what = f"Submit to result by {way}, 95th percentile"
    return {"embedded": within(what, 0.3), "servers": within(what, 0.15)}


def resting(when):
    return (
        Target(f"Idle {when}: CPU", "under 3 % of a core", lambda share: share < 0.03),
        Target(f"Idle {when}: RSS (PSS)", "under 900 MB", lambda megabytes: megabytes < 900),
    )


SCORING = Target("Scored, explained and charted, beside the textbook way", "25 times", lambda times: times >= 25)
BY_API, BY_PHONE = submitting("API"), submitting("phone form")
FIRST_RESULT = within("The first result after a start, less the others' median", 1)
FIRST_START = within("`./run` to the first page, with no database yet", 5)
LATER_START = within("`./run` to the first page, later", 5)
HELP = within("`--help`", 0.5)
ONE_ROW = within("`score` on one row", 4)
FRESH, AFTER_WORK, AFTER_JOBS = map(resting, ("when fresh", "after an import and a retraining", "after many jobs"))

TARGETS = (
    SCORING, *BY_API.values(), *BY_PHONE.values(), FIRST_RESULT, FIRST_START, LATER_START, HELP, ONE_ROW,
    *FRESH, *AFTER_WORK, *AFTER_JOBS,
)  # fmt: skip

# From the smallest size to the largest, a time may be multiplied by this, or grow by this much.
SLACK, NOISE_SECONDS = 1.5, 0.01


def grows_too_fast(small, large, allowed):
    """`allowed` is 1 for what should stay flat, and the ratio of the sizes for a job that has that much more to do."""
    return large > max(small * allowed * SLACK, small + NOISE_SECONDS)
