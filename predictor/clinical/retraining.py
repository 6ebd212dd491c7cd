"""The choices that an administrator has in retraining, and what each needs."""

from enum import StrEnum
from typing import NamedTuple


class Source(StrEnum):
    CLINIC = "clinic"
    FILE = "file"
    PUBLIC = "public"


class Depth(StrEnum):
    RECALIBRATE = "recalibrate"
    FINE_TUNE = "fine-tune"
    AFRESH = "afresh"


class Verdict(StrEnum):
    BETTER = "better"
    UNCLEAR = "no_clear_difference"
    WORSE = "worse"


class Offer(NamedTuple):
    title: str
    does: str
    fewest: int  # cases, and as many people without diabetes


OFFERS = {
    Depth.RECALIBRATE: Offer(
        "Recalibrate", "Moves the active model's chances to fit your people, and keeps their order.", 30
    ),
    Depth.FINE_TUNE: Offer("Fine-tune", "Lets the active model learn what matters more or less here.", 100),
    Depth.AFRESH: Offer("Train afresh", "Trains a new model from nothing, with any recipe.", 200),
}
FINE_TUNE_FROM = 200  # cases, from which it is advised over recalibrating
OWN_DATA = "its own data, a fold at a time"  # what a model was measured on
PUBLIC_IS_FOR_AFRESH = (
    "Recalibrating and fine-tuning use only your own data. Leave out the public data, or train afresh."
)
DONE: dict[str, str] = {
    Depth.RECALIBRATE: "recalibrated",
    Depth.FINE_TUNE: "fine-tuned",
    Depth.AFRESH: "trained afresh",
}


def shortfall(depth: Depth, people: int, cases: int) -> str:
    """Why this data is too little for this depth. Empty if it is enough."""
    title, _, fewest = OFFERS[depth]
    if people >= fewest and cases in (0, people):
        return (
            f"{'All' if cases else 'None'} of these {people:,} people {'are' if cases else 'is'} in the diabetes "
            "range. A model needs both kinds of people to learn from."
        )
    if min(cases, people - cases) < fewest:
        return (
            f"“{title}” needs at least {fewest} cases, and as many people without diabetes. "
            f"This data has {cases:,} and {people - cases:,}."
        )
    return ""
