"""How far training has come, for whoever is watching."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

# The stage, the share of all the work that is done, and an epoch's losses on training rows and on held-out ones.
Watcher = Callable[[str, float, Sequence[float]], None]


@dataclass(frozen=True)
class Progress:
    """A span of the whole. The watcher can stop the work by raising."""

    watcher: Watcher | None = None
    stage: str = ""
    start: float = 0
    end: float = 1
    curves: bool = True

    def __call__(self, done: float, losses: Sequence[float] = ()) -> None:
        if self.watcher:
            self.watcher(self.stage, self.at(done), losses if self.curves else ())

    def part(self, start: float, end: float, stage: str = "") -> Self:
        """It reports that the part has begun."""
        part = replace(self, stage=stage or self.stage, start=self.at(start), end=self.at(end))
        part(0)
        return part

    def without_losses(self) -> Self:
        return replace(self, curves=False)

    def at(self, done: float) -> float:
        return self.start + done * (self.end - self.start)


UNWATCHED = Progress()
