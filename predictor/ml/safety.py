"""What a model must pass before patients see its results.

Its behaviour is tried on made-up people, so that a model from another machine needs no data and gets no credit for
what its file claims.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from predictor.clinical.catalogue import AGE, SCREENING
from predictor.clinical.sampling import Z
from predictor.clinical.terms import Basis
from predictor.clinical.traits import WORSE

from . import checks
from .bench import from_the_phone
from .layout import RISK_FLAGS
from .loading import AnyModel
from .model import Model
from .severity import GLYCAEMIA
from .table import MODEL_FIELDS, OPTIONAL, Table
from .training import shipped

PROBES = 300
BEYOND_CHANCE = 2.58  # standard errors: labels that mean nothing pass once in 200
LEAST_SPREAD = 4  # times the odds, from the best risk factors to the worst
FURTHEST_LEVEL = 5  # times the odds of US adults with the same answers, either way


class Check(NamedTuple):
    name: str
    passed: bool
    found: str


def check(model: AnyModel, borne_out: bool = False) -> list[Check]:
    """The first two ask whether it has learned anything. `borne_out` is whether the clinics' tests fit its level."""
    found = [better_than_guessing(model.about["summary"])]
    if isinstance(model, Model):
        people = probes()
        found += [
            _spread(model, people),
            _level(model, people, borne_out),
            _direction(model, people),
            _severity_order(model),
        ]
    return found


def probes() -> Table:
    """Adults of every age and build, each with some answers left blank."""
    random, typical = np.random.default_rng(0), shipped().typical
    sex = random.integers(2, size=PROBES)
    table = {
        field.name: random.integers(len(field.choices), size=PROBES).astype(float)
        if field.choices
        else typical.get(field.name, np.full(2, sum(field.possible) / 2))[sex] * random.lognormal(0, 0.25, PROBES)
        for field in MODEL_FIELDS
    }
    table |= {"sex": sex.astype(float), AGE: random.uniform(18, 85, PROBES)}
    table["height_cm"] = typical["height_cm"][sex] + random.normal(0, 7, PROBES)
    table |= _built(table, random.uniform(17, 50, PROBES))
    table["highest_weight_kg"] *= random.uniform(1, 1.2, PROBES)
    return table | {name: np.where(random.random(PROBES) < 0.2, np.nan, table[name]) for name in OPTIONAL}


def _built(table: Table, bmi: Any) -> Table:
    weight = bmi * (table["height_cm"] / 100) ** 2
    return {"weight_kg": weight, "highest_weight_kg": weight.copy(), "waist_cm": table["height_cm"] * (0.2 + bmi / 75)}


def better_than_guessing(summary: dict[str, Any]) -> Check:
    auc, low, _ = summary["unweighted_auc"]
    passed = auc - BEYOND_CHANCE * (auc - low) / Z > 0.5
    found = f"Its AUC on {summary['people']:,} held-out people is {auc:.2f}, where guessing gives 0.50."
    advice = " That could be chance. Check that each result is in the right person's row, or gather more cases."
    return Check("It tells cases apart", passed, found + ("" if passed else advice))


def _direction(model: Model, people: Table) -> Check:
    shares = checks.wrong_way(model.risk, people)
    labels = {name: SCREENING.by_name[name].label for name in RISK_FLAGS} | WORSE
    wrong = [f"{label.lower()} ({shares[name]:.0%} of people)" for name, label in labels.items() if shares[name]]
    found = f"These lower the chance: {'; '.join(wrong)}. Only the cgru recipe guarantees direction."
    passing = f"No change for the worse lowered the chance for any of {PROBES} made-up people."
    return Check("Direction", not wrong, found if wrong else passing)


def _spread(model: Model, people: Table) -> Check:
    def logits(age: int, bmi: int, at_risk: bool) -> Any:
        flags = {name: np.full(PROBES, float(risky if at_risk else 1 - risky)) for name, risky in RISK_FLAGS.items()}
        changed = people | flags | _built(people, bmi) | {AGE: np.full(PROBES, float(age))}
        return model.risk.logits(from_the_phone(changed))[:, 0]

    times = np.exp(np.median(logits(65, 38, True) - logits(28, 22, False)))
    found = f"An older, heavier person with every risk factor gets {times:,.1f} times the odds of one with none."
    passed = bool(times >= LEAST_SPREAD)
    return Check("Known risk factors count", passed, found + ("" if passed else f" It needs {LEAST_SPREAD} times."))


def _level(model: Model, people: Table, borne_out: bool) -> Check:
    own, usual = (one.risk.logits(from_the_phone(people))[:, 0] for one in (model, shipped()))
    times = np.exp(np.mean(own - usual))
    found = f"It gives {times:,.2f} times the shipped model's odds."
    if 1 / FURTHEST_LEVEL <= times <= FURTHEST_LEVEL:
        return Check("Believable chances", True, found)
    doubt = "Its data may have been picked by the result, as in a case-control study or a list of patients."
    why = "The clinics' own tests bear that out." if borne_out else f"The clinics' own tests do not show that. {doubt}"
    return Check("Believable chances", borne_out, f"{found} {why}")


def _severity_order(model: Model) -> Check:
    faults = " ".join(_severity_faults(model))
    return Check("Severity order", not faults, faults or "A worse value never gives a lower grade.")


def _severity_faults(model: Model) -> Iterator[str]:
    for basis in Basis:
        grader = model.graders.get(basis)
        if not grader or (basis is Basis.MEASURED and GLYCAEMIA not in grader.scales):
            yield f"The {basis} grade is missing, or ignores blood sugar."
        elif len(grader.cuts) != 2 or not grader.cuts[0] < grader.cuts[1]:
            yield f"The {basis} grades are out of order."
        elif not all(spread > 0 for _, spreads in grader.scales.values() for spread in spreads):
            yield f"A worse value can lower the {basis} grade."
        ends = [model.about["held_out"]["severity"][basis][grade] for grade in ("low", "high")]
        if None not in (shares := [end["albuminuria"] for end in ends]):
            error = np.sqrt(sum(0.25 / end["people"] for end in ends))  # at most
            if shares[0] - shares[1] > Z * error:
                yield f"Kidney damage was clearly commoner in the low {basis} grade than in the high."
