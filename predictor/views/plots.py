"""Lays out line plots for `parts/plot.html`, in plain Python so that the web process stays small."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

LEFT, RIGHT, TOP, BOTTOM = 52, 306, 10, 222  # pixels, in a plot 320 by 266
Stroke = Iterable[Sequence[float]]  # points to join


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    percent: bool = False
    numbered: bool = True
    marks: tuple[tuple[float, str], ...] = ()  # in place of round numbers

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """At most seven round numbers."""
        if self.marks:
            return list(self.marks)
        rough = (self.high - self.low) / 6
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
        values = [n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)]
        return [(v, f"{100 * v:g} %" if self.percent else f"{v:g}") for v in values if self.numbered]

    def place(self, value: float, start: int, end: int) -> float:
        return round(start + (end - start) * (value - self.low) / (self.high - self.low), 1)


@dataclass
class Plot:
    title: str
    description: str  # what it shows, for everyone and in place of the picture
    x: Axis
    y: Axis
    series: list[tuple[str, str, str]] = field(default_factory=list)  # CSS class, label and SVG path
    limits: list[tuple[float, str, bool]] = field(default_factory=list)  # height, label, and whether shaded above

    def add_limit(self, value: float, label: str, shaded: bool) -> None:
        self.limits.append((self.y.place(value, BOTTOM, TOP), label, shaded))

    def add(self, style: str, label: str, *strokes: Stroke) -> None:
        """With the class `dots`, a stroke of one point shows as a dot."""
        lines = (
            "L".join(f"{self.x.place(x, LEFT, RIGHT)} {self.y.place(y, BOTTOM, TOP)}" for x, y in stroke)
            for stroke in strokes
        )
        self.series.append((style, label, "".join(f"M{line}h0" for line in lines)))

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        return [(self.x.place(value, LEFT, RIGHT), text) for value, text in self.x.ticks]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        return [(self.y.place(value, BOTTOM, TOP), text) for value, text in self.y.ticks]
