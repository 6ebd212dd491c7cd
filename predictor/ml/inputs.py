"""Turns answers into what the screening network reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from predictor.clinical.catalogue import AGE, SCREENING

from .layout import BENDS, BODY, DERIVED, EVERY_QUESTION, HEALTH, HEALTH_STEPS, RAMPS, RISK_FLAGS, Layout
from .parts.scaling import normal_curve
from .table import Flags, Floats, Table, size, take

MALE = list(SCREENING.by_name["sex"].choices).index("male")
GIVEN = 1  # the slot that says so, in a measure's token
ESTIMATED = ("waist_cm", "highest_weight_kg")  # a blank is read as what is usual for this sex, age, height and weight
BATCH = 512  # people encoded at once, which keeps memory flat
FEWEST_TO_LEARN = 20  # cases with a measure, or people with an answer


@dataclass(frozen=True)
class Encoder:
    """Maps each measure to a normal score. Beyond the training range it stays at the edge.

    Whatever was rare or never varied in the training data is read as a blank, since its weights would be noise.
    """

    layout: Layout
    estimates: Floats  # [ESTIMATED, coefficients on `_build`]
    knots: Floats  # [measures, levels]
    scores: Floats  # [measures, levels]; tied knots share their mean score
    met_tokens: Flags  # [tokens, slots]
    met_rising: Flags  # [rising]

    @classmethod
    def fit(cls, table: Table, cases: Flags) -> Self:
        build, given = _build(table), [~np.isnan(table[name]) for name in ESTIMATED]
        estimates = np.array([
            np.linalg.lstsq(build[rows], np.log(table[name][rows]))[0] * (rows[cases].sum() >= FEWEST_TO_LEARN)
            for name, rows in zip(ESTIMATED, given, strict=True)
        ])  # fmt: skip
        table, layout = _filled(table, estimates), EVERY_QUESTION
        knots, scores = np.stack([normal_curve(measure(table)) for measure in layout.measures.values()], axis=1)
        all_met = np.full((layout.tokens, layout.slots), True), np.full(layout.rising, True)
        encoder = cls(layout, estimates, knots, scores, *all_met)
        batches = ((tokens == 1, rising) for _, (tokens, rising, _) in encoder.batches(table))
        chosen, rising = map(np.concatenate, zip(*batches, strict=True))
        common, measures = chosen.sum(axis=0) >= FEWEST_TO_LEARN, slice(len(layout.categories), None)
        met_tokens = common & (common.sum(axis=1, keepdims=True) > 1)
        enough = chosen[cases, measures, GIVEN].sum(axis=0) >= FEWEST_TO_LEARN
        met_tokens[measures] = (enough & (np.ptp(knots[: -len(BODY)], axis=1) > 0))[:, None]
        each_way = np.minimum((rising < 0.5).sum(axis=0), (rising > 0.5).sum(axis=0))
        return replace(encoder, met_tokens=met_tokens, met_rising=each_way >= FEWEST_TO_LEARN)

    def encode(self, table: Table) -> tuple[Floats, Floats, Floats]:
        """Tokens [people, tokens, slots], all zero for a blank; rising inputs [people, rising], 0 to 1 or NaN;
        and the share of the vitals and labs that each person has."""
        table, layout = _filled(table, self.estimates), self.layout
        curves = zip(layout.measures.values(), self.knots, self.scores, strict=True)
        scores = np.array([np.interp(measure(table), *curve) for measure, *curve in curves]).T
        tokens = _tokens(layout, table, scores[:, : -len(BODY)])
        tokens *= self.met_tokens
        rising, clinic = _rising(layout, table, scores[:, -len(BODY) :]), slice(layout.phone_tokens, None)
        share = tokens[:, clinic, GIVEN].sum(axis=1) / self.met_tokens[clinic, GIVEN].sum().clip(1)
        return tokens, np.where(self.met_rising, rising, np.nan), share

    def batches(self, table: Table) -> Iterator[tuple[slice, tuple[Floats, Floats, Floats]]]:
        for start in range(0, size(table), BATCH):
            rows = slice(start, start + BATCH)
            yield rows, self.encode(take(table, rows))


def _build(t: Table) -> Floats:
    return np.array([np.ones(size(t)), t["sex"], DERIVED[AGE](t), np.log(t["height_cm"]), np.log(t["weight_kg"])]).T


def _filled(table: Table, estimates: Floats) -> Table:
    usual = np.where(estimates.any(axis=1), np.exp(_build(table) @ estimates.T), np.nan).T
    return table | {n: np.where(np.isnan(table[n]), guess, table[n]) for n, guess in zip(ESTIMATED, usual, strict=True)}


def _tokens(layout: Layout, table: Table, scores: Floats) -> Floats:
    tokens = np.zeros((size(table), layout.tokens, layout.slots))
    for token, name in enumerate(layout.categories):
        tokens[:, token] = table[name][:, None] == np.arange(layout.slots)
    measures, given = tokens[:, len(layout.categories) :], ~np.isnan(scores)
    measures[..., 0], measures[..., GIVEN] = np.where(given, scores, 0), given
    for slot, bend in enumerate(BENDS, 2):
        measures[..., slot] = np.fmax(scores - bend, 0)
    return tokens


def _rising(layout: Layout, table: Table, body: Floats) -> Floats:
    flags = np.array([table[name] if RISK_FLAGS[name] else 1 - table[name] for name in layout.flags]).T
    flags[np.ix_(table["sex"] == MALE, [SCREENING.by_name[name].female_only for name in layout.flags])] = 0
    health = table[HEALTH][:, None] - HEALTH_STEPS
    ramps = (body[:, :, None] - RAMPS[:-1]) / np.diff(RAMPS)
    return np.hstack([flags, health, *ramps.swapaxes(0, 1)]).clip(0, 1)
