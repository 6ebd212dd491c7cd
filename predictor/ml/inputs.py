"""What the network sees of a person: tokens, which may act either way, and rising inputs, which only add risk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from predictor.clinical.catalogue import AGE, DIASTOLIC, SCREENING, SYSTOLIC

from .parts.scaling import normal_curve
from .table import NO, YES, Flags, Floats, Table, bmi, size, take

MALE = list(SCREENING.by_name["sex"].choices).index("male")


def _columns(*names: str) -> dict[str, Callable[[Table], Floats]]:
    return {name: lambda t, name=name: t[name] for name in names}  # type: ignore[misc]


# Tokens. The convolution reads neighbours together, so related ones stand side by side.
CATEGORIES = ("smoking", "ethnicity", "sex")
PHONE_MEASURES = {AGE: lambda t: np.clip(t[AGE], 20, 80), **_columns("height_cm")}
CLINIC_MEASURES = {
    **_columns(SYSTOLIC, DIASTOLIC, "pulse_bpm", "total_cholesterol_mg_dl", "hdl_mg_dl", "triglycerides_mg_dl"),
    "triglycerides_to_hdl": lambda t: t["triglycerides_mg_dl"] / t["hdl_mg_dl"],
    "alt_to_ast": lambda t: t["alt_u_l"] / t["ast_u_l"],
    **_columns("alt_u_l", "ast_u_l", "ggt_u_l", "creatinine_mg_dl", "uric_acid_mg_dl"),
}
PHONE_TOKENS, CLINIC_TOKENS = len(CATEGORIES) + len(PHONE_MEASURES), len(CLINIC_MEASURES)
TOKENS = PHONE_TOKENS + CLINIC_TOKENS
SLOTS, GIVEN = 5, 1  # a category's choices; or a measure's score, that it was given, and how far it is past each bend
BENDS = np.array([-0.8, 0, 0.8])

# Rising inputs. Weight lost since the highest is left out: it would reward gaining weight.
BODY: dict[str, Callable[[Table], Floats]] = {
    "bmi": bmi,
    "highest_bmi": lambda t: bmi(t | {"weight_kg": np.maximum(t["highest_weight_kg"], t["weight_kg"])}),
    "waist_to_height": lambda t: t["waist_cm"] / t["height_cm"],
    **_columns("waist_cm"),
}
ESTIMATED = ("waist_cm", "highest_weight_kg")  # a blank is read as what is usual for this sex, age, height and weight
RAMPS = np.array([-2.6, -0.7, 0, 0.8, 2.6])  # normal scores; a body measure has a slope of its own between each two
RISK_FLAGS = {
    "family_diabetes": YES, "high_blood_pressure": YES, "high_cholesterol": YES, "heart_disease_or_stroke": YES,
    "prediabetes_history": YES, "gestational_diabetes": YES, "active": NO,
}  # fmt: skip
HEALTH_STEPS = np.arange(len(SCREENING.by_name["general_health"].choices) - 1)
RISING = len(RISK_FLAGS) + len(HEALTH_STEPS) + len(BODY) * (len(RAMPS) - 1)

MEASURES = PHONE_MEASURES | CLINIC_MEASURES | BODY
NAMES = [*CATEGORIES, *MEASURES, *RISK_FLAGS, "general_health"]
BATCH = 512  # people encoded at once, which keeps memory flat
FEWEST_TO_LEARN = 20  # cases with a measure, or people with an answer


@dataclass(frozen=True)
class Encoder:
    """Maps each measure to a normal score. Beyond the training range it stays at the edge.

    Whatever was rare or never varied in the training data is read as a blank, since its weights would be noise.
    """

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
        table = _filled(table, estimates)
        knots, scores = np.stack([normal_curve(measure(table)) for measure in MEASURES.values()], axis=1)
        encoder = cls(estimates, knots, scores, np.full((TOKENS, SLOTS), True), np.full(RISING, True))
        batches = ((tokens == 1, rising) for _, (tokens, rising, _) in encoder.batches(table))
        chosen, rising = map(np.concatenate, zip(*batches, strict=True))
        common, measures = chosen.sum(axis=0) >= FEWEST_TO_LEARN, slice(len(CATEGORIES), None)
        met_tokens = common & (common.sum(axis=1, keepdims=True) > 1)
        enough = chosen[cases, measures, GIVEN].sum(axis=0) >= FEWEST_TO_LEARN
        met_tokens[measures] = (enough & (np.ptp(knots[: -len(BODY)], axis=1) > 0))[:, None]
        each_way = np.minimum((rising < 0.5).sum(axis=0), (rising > 0.5).sum(axis=0))
        return replace(encoder, met_tokens=met_tokens, met_rising=each_way >= FEWEST_TO_LEARN)

    def encode(self, table: Table) -> tuple[Floats, Floats, Floats]:
        """Tokens [people, tokens, SLOTS], all zero for a blank; rising inputs [people, RISING], 0 to 1 or NaN;
        and the share of the vitals and labs that each person has."""
        table = _filled(table, self.estimates)
        curves = zip(MEASURES.values(), self.knots, self.scores, strict=True)
        scores = np.array([np.interp(measure(table), *curve) for measure, *curve in curves]).T
        tokens, rising = _tokens(table, scores[:, : -len(BODY)]), _rising(table, scores[:, -len(BODY) :])
        tokens *= self.met_tokens
        share = tokens[:, PHONE_TOKENS:, GIVEN].sum(axis=1) / self.met_tokens[PHONE_TOKENS:, GIVEN].sum().clip(1)
        return tokens, np.where(self.met_rising, rising, np.nan), share

    def batches(self, table: Table) -> Iterator[tuple[slice, tuple[Floats, Floats, Floats]]]:
        for start in range(0, size(table), BATCH):
            rows = slice(start, start + BATCH)
            yield rows, self.encode(take(table, rows))


def _build(t: Table) -> Floats:
    return np.array([np.ones(size(t)), t["sex"], MEASURES[AGE](t), np.log(t["height_cm"]), np.log(t["weight_kg"])]).T


def _filled(table: Table, estimates: Floats) -> Table:
    usual = np.where(estimates.any(axis=1), np.exp(_build(table) @ estimates.T), np.nan).T
    return table | {n: np.where(np.isnan(table[n]), guess, table[n]) for n, guess in zip(ESTIMATED, usual, strict=True)}


def _tokens(table: Table, scores: Floats) -> Floats:
    tokens = np.zeros((size(table), TOKENS, SLOTS))
    for token, name in enumerate(CATEGORIES):
        tokens[:, token] = table[name][:, None] == np.arange(SLOTS)
    measures, given = tokens[:, len(CATEGORIES) :], ~np.isnan(scores)
    measures[..., 0], measures[..., GIVEN] = np.where(given, scores, 0), given
    for slot, bend in enumerate(BENDS, 2):
        measures[..., slot] = np.fmax(scores - bend, 0)
    return tokens


def _rising(table: Table, body: Floats) -> Floats:
    answered = table | {"gestational_diabetes": np.where(table["sex"] == MALE, NO, table["gestational_diabetes"])}
    flags = np.array([answered[name] if risky else 1 - answered[name] for name, risky in RISK_FLAGS.items()]).T
    health = table["general_health"][:, None] - HEALTH_STEPS
    ramps = (body[:, :, None] - RAMPS[:-1]) / np.diff(RAMPS)
    return np.hstack([flags, health, *ramps.swapaxes(0, 1)]).clip(0, 1)
