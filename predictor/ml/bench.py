"""People with known results, on whom any model of their questionnaire can be measured in the same way."""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from predictor.clinical import sampling
from predictor.clinical.ada import TEST_FROM
from predictor.clinical.terms import Diagnosis
from predictor.clinical.traits import BITS, SUBGROUPS

from . import measures, seen
from .cohort import Cohort
from .dataset import Dataset
from .evaluation import HIDDEN_FROM
from .loading import AnyModel
from .model import Model
from .table import Flags, Floats, Table, take, without


class Scores(NamedTuple):
    """A model's log-odds of diabetes."""

    phone: Floats  # from what a patient answers
    full: Floats  # with all that staff added
    # What orders people. Each fold has a calibration of its own, and mixing them would make the order look worse.
    phone_order: Floats
    full_order: Floats

    def take(self, rows: Flags) -> Scores:
        return Scores(*(column[rows] for column in self))


def from_the_phone(table: Table) -> Table:
    return without(table, HIDDEN_FROM["phone"])


@dataclass(frozen=True)
class Bench:
    table: Table
    cases: Flags
    weight: Floats
    judged: Flags  # for calibration
    finds: Floats  # this and the next are `Cohort.yields`
    least_found: float
    referred: Flags  # their share is the workload at which missed cases are counted
    traits: np.ndarray
    keys: np.ndarray
    entered: Floats

    @classmethod
    def of_cohort(cls, cohort: Cohort) -> Self:
        keys, entered = np.array(cohort.keys, dtype=object), np.array([one.entered for one in cohort.subjects])
        known = cohort.diabetes, cohort.weight, cohort.for_calibration, *cohort.yields
        return cls(cohort.table, *known, cohort.ada >= TEST_FROM, cohort.traits, keys, entered)

    @classmethod
    def of_dataset(cls, data: Dataset) -> Self:
        """A 50/50 file is weighted back to the real share of cases."""
        cases, ones, keys = data.labels == Diagnosis.DIABETES, np.ones(len(data)), np.array(data.keys, dtype=object)
        real = data.prevalence or cases.mean()
        weight = np.where(cases, real / cases.mean(), (1 - real) / (1 - cases.mean()))
        return cls(data.table, cases, weight, ones > 0, ones, 1.0, cases, np.zeros(len(data), int), keys, 0 * ones)

    def __getitem__(self, rows: Flags) -> Self:
        columns = {one.name: getattr(self, one.name) for one in fields(self)}
        changes: dict[str, Any] = {name: c[rows] for name, c in columns.items() if isinstance(c, np.ndarray)}
        return replace(self, table=take(self.table, rows), **changes)

    def unseen_by(self, model: AnyModel, even_to_calibrate: bool = False) -> Flags:
        """A recalibration learns nothing of any one person, so its rows count as unseen unless that is asked for.

        Rows that came after it read the clinics' records are asked about apart, so that none of them is lost.
        """
        ignored = () if even_to_calibrate else model.about.get("only_calibrated", ())
        memory = tuple(one for place, one in enumerate(model.seen) if place not in ignored)
        unseen, newer = np.zeros(len(self.cases), dtype=bool), self.entered > model.about.get("read_at", 0)
        for rows in (newer, ~newer):
            unseen[rows] = seen.strangers(memory, self.keys[rows].tolist())
        return unseen

    @property
    def fewest(self) -> int:
        """Of cases and of others."""
        return int(np.bincount(self.cases, minlength=2).min())

    def scores(self, model: AnyModel) -> Scores:
        if isinstance(model, Model):
            phone, full = (model.risk.logits(one)[:, 0] for one in (from_the_phone(self.table), self.table))
        else:
            phone = full = model.logits(self.table)[:, 0]
        return Scores(phone, full, phone, full)

    def groups(self) -> dict[str, Flags]:
        """Those with enough cases to say anything of."""
        members = {label: self.traits & BITS[label] > 0 for label in SUBGROUPS}
        fewest = {label: np.bincount(self.cases[rows], minlength=2).min() for label, rows in members.items()}
        return {label: rows for label, rows in members.items() if fewest[label] >= measures.FEWEST_IN_A_GROUP}

    def losses(self, logits: Floats) -> Floats:
        """Each person's log loss. A model is not blamed for cases that a single test may have missed."""
        chance = expit(logits) * self.finds
        shortfall = np.clip((self.weight @ self.cases) / (self.weight @ chance), self.least_found, 1)
        return measures.losses(self.cases, chance * shortfall)

    def off(self, logits: Floats) -> str:
        ratio = measures.observed_over_expected(self.cases, expit(logits) * self.finds, self.weight)
        return sampling.off(ratio, self.least_found)

    def summary(self, scores: Scores) -> dict[str, Any]:
        """The figures by which two models are set side by side. Each model also records its own."""
        cases, weight, chance, judged = self.cases, self.weight, expit(scores.phone), self.judged
        order, tested = np.argsort(-scores.phone_order, kind="stable"), np.zeros(len(cases), dtype=bool)
        tested[order] = weight[order].cumsum() - weight[order] / 2 < weight @ self.referred

        def of(rows: Flags) -> dict[str, Any]:
            found: dict[str, Any] = {"people": int(rows.sum()), "cases": int(cases[rows].sum())}
            found["auc"] = measures.auc(cases[rows], scores.phone_order[rows], weight[rows])
            found["missed"] = measures.share(~tested[rows & cases], weight[rows & cases])
            if measures.mixed(cases[both := rows & judged]):
                found["observed_over_expected"] = measures.observed_over_expected(
                    cases[both], chance[both], weight[both]
                )
            return found

        confusion = np.bincount(2 * cases + tested, weight, 4) / weight.sum()
        added = not np.allclose(scores.phone_order, scores.full_order)
        return of(np.ones(len(cases), dtype=bool)) | {
            "full_auc": measures.auc(cases, scores.full_order, weight) if added else None,
            "unweighted_auc": measures.auc(cases, scores.phone_order),
            "loss": measures.mean(self.losses(scores.phone), weight),
            "confusion": confusion.reshape(2, 2).round(4).tolist(),  # [without, with diabetes] by [not tested, tested]
            "roc": measures.on_the_grid(*measures.roc(cases, scores.phone_order, weight)),
            "calibration": measures.calibration_bins(cases[judged], chance[judged], weight[judged]),
            "groups": [{"group": label} | of(rows) for label, rows in self.groups().items()],
            "least_found": round(self.least_found, 2),
            "weighted": bool(np.ptp(weight) > 0),
        }


class Trial(NamedTuple):
    """A candidate's scores, each from a fit that had not seen that person."""

    bench: Bench
    scores: Scores

    def take(self, rows: Flags) -> Trial:
        return Trial(self.bench[rows], self.scores.take(rows))
