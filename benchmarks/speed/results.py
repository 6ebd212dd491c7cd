"""Gathers the figures, and prints them as tables."""

import sys
from collections import Counter, defaultdict
from typing import NamedTuple

from ..report import table
from .measuring import Figure
from .targets import SLACK, TARGETS, Target, grows_too_fast


class Column(NamedTuple):
    stack: str = ""
    size: int = 0

    def __str__(self):
        return ", ".join(filter(None, [self.stack, self.size and f"{self.size:,}"]))


class Results:
    def __init__(self):
        self.targets = defaultdict(lambda: defaultdict(list))  # by target and stack, a figure for each size
        self.tables = defaultdict(lambda: defaultdict(dict))  # by part and kind of column, then row, then column
        self.notes, self.spent, self.failed = [], Counter(), False

    def add(self, part, column, row, figure):
        if isinstance(row, Target):
            self.targets[row][column.stack].append(figure)
            row = row.what
        else:
            self.tables[part, tuple(map(bool, column))][row][column] = figure
        print(f"{column!s:29} {row}: {figure}", file=sys.stderr, flush=True)

    def note(self, text):
        self.notes.append(text)
        print(text, file=sys.stderr, flush=True)

    def fail(self, text):
        self.failed = True
        self.note(text)

    def show(self, parts):
        spent = ", ".join(f"{name} {seconds:.0f} s" for name, seconds in self.spent.items())
        print(*self.notes, f"It took {self.spent.total() / 60:.1f} minutes: {spent}.", sep="\n")
        headings = ["", "Stack", "Target", "Measured, at each size", ""]
        table("Targets", headings, [*self._targets(), *self._growth(flat=True), *self._growth(flat=False)])
        for part in parts:
            for number, rows in enumerate(rows for (owner, _), rows in self.tables.items() if owner is part):
                columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
                lines = [[row, *(cells.get(column, "") for column in columns)] for row, cells in rows.items()]
                table("" if number else part.TITLE, ["", *columns], lines)

    def _targets(self):
        for target in TARGETS:
            for stack, figures in self.targets[target].items():
                met = all(target.is_met(figure.value) for figure in figures)
                yield target.what, stack, target.goal, "; ".join(map(str, figures)), verdict(met)

    def _growth(self, flat):
        """Of the rows that are one time at several sizes."""
        compared, over = 0, []
        for (part, _), rows in self.tables.items():
            for row, cells in rows.items() if getattr(part, "FLAT", False) is flat else ():
                for stack in dict.fromkeys(column.stack for column in cells):
                    times = {at.size: one.value for at, one in cells.items() if at.stack == stack and is_a_time(one)}
                    if len(times) > 1:
                        compared, small, large = compared + 1, min(times), max(times)
                        if grows_too_fast(times[small], times[large], 1 if flat else large / small):
                            over.append(f"{row} ({stack or 'no database'}, {times[large] / times[small]:.1f} times)")
        if compared:
            what = "Pages and calls stay flat" if flat else "Jobs grow no faster than their size"
            found = f"{compared - len(over)} of {compared}" + (". Not: " + "; ".join(over) if over else "")
            yield what, "", f"within {SLACK} times", found, verdict(not over)


def is_a_time(cell):
    return isinstance(cell, Figure)


def verdict(met):
    return "met" if met else "**missed**"
