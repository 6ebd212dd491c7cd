"""Writes a run's progress where its page can read it."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from predictor.actions import jobs
from predictor.models import TrainingRun

EVERY = timedelta(seconds=0.4)  # an epoch on a small file takes milliseconds
SURE_FROM = 0.15  # of the work. Before that, its pace says little of the time that is left


class LostClaim(Exception):
    """The run was cancelled, or is another worker's now."""


class Reporter:
    """A `progress.Watcher`."""

    def __init__(self, run: TrainingRun) -> None:
        self.run, self.stage = run, ""
        self.curves: dict[str, list[list[float]]] = {}
        self.start_again()

    def start_again(self) -> None:
        """Loading and downloading have a pace of their own."""
        self.started = self.reported = timezone.now()

    def __call__(self, stage: str, done: float, losses: Sequence[float]) -> None:
        if losses:
            self.curves.setdefault(stage, []).append([round(float(loss), 5) for loss in losses])
        if stage != self.stage or timezone.now() - self.reported > EVERY:
            self.stage, self.reported = stage, timezone.now()
            end = self.started + (self.reported - self.started) / done if done >= SURE_FROM else None
            curves = list(self.curves.items())
            if not jobs.update(self.run, stage=stage, progress=done, expected_at=end, curves=curves):
                raise LostClaim
