"""A trained screening model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from predictor import installed
from predictor.clinical import terms
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.findings import Findings
from predictor.clinical.grading import grade_basis
from predictor.clinical.outcome import Explanation, Grade, Prediction, band_of
from predictor.clinical.terms import Basis

from . import model_file, seen
from .comparisons import chances_and_comparisons
from .risk import LAST_STEPS, RecipeCore, RiskModel
from .seen import Memory
from .severity import Grader
from .table import Arrays, Floats, Table, tabulate, take

SHIPPED = installed.shipped(SCREENING.name)


@dataclass(frozen=True)
class Model:
    risk: RiskModel
    graders: dict[Basis, Grader]
    typical: dict[str, Floats]  # the usual value, by sex, of each field that it was fitted to
    seen: Memory
    about: dict[str, Any]  # questionnaire, recipe, seed, trained_on, held_out, card

    def predict(self, cases: Sequence[tuple[Answers, Findings]], *, explain: bool) -> list[Prediction]:
        table = tabulate([answers for answers, _ in cases])
        screened = np.array([f.path is terms.Path.SCREENING and a.enough_to_screen for a, f in cases], dtype=bool)
        rows, screened_table = np.flatnonzero(screened).tolist(), take(table, screened)
        explanations, comparisons, gates = {}, {}, {}
        if explain:
            own, compared = chances_and_comparisons(self.risk, [cases[row][0] for row in rows], screened_table)
            explanations = dict(zip(rows, self._explain(screened_table), strict=True))
            comparisons = dict(zip(rows, compared, strict=True))
            if isinstance(self.risk.core, RecipeCore):
                gates = dict(zip(rows, self.risk.core.gates(screened_table), strict=True))
        else:
            own = self.risk.predict_proba(screened_table).round(5)
        chances = dict(zip(rows, own.tolist(), strict=True))
        pairs = [chances.get(row, (None, None)) for row in range(len(cases))]

        bases = [grade_basis(*case, band_of(pair[0])) for case, pair in zip(cases, pairs, strict=True)]
        grades: dict[int, Grade] = {}
        for basis, grader in self.graders.items():
            if rows := [row for row, found in enumerate(bases) if found is basis]:
                graded = grader.grade([cases[row][0] for row in rows], take(table, np.array(rows)))
                grades.update(zip(rows, graded, strict=True))
        return [
            Prediction(
                pair[0], pair[1], grades.get(row), explanations.get(row), comparisons.get(row, ()), gates.get(row, {})
            )
            for row, pair in enumerate(pairs)
        ]

    def _explain(self, table: Table) -> list[Explanation]:
        from .explain import explain  # lime brings in scikit-learn, which plain scoring need not wait for

        return list(explain(self.risk.single_precision, table, self.typical))

    def to_bytes(self) -> bytes:
        arrays = self.risk.arrays() | seen.arrays(self.seen) | {f"typical.{n}": v for n, v in self.typical.items()}
        core, severity = self.risk.core, [asdict(grader) for grader in self.graders.values()]
        return model_file.write(arrays, self.about, self.typical, core.inputs, core.steps + LAST_STEPS, severity)

    @classmethod
    def restore(cls, arrays: Arrays, metadata: dict[str, Any]) -> Self:
        graders = {grader.basis: grader for grader in map(Grader.from_json, metadata["severity"])}
        typical = {name: arrays[f"typical.{name}"] for name in metadata["fields"]}
        risk = RiskModel.from_arrays(arrays, metadata)
        return cls(risk, graders, typical, seen.from_arrays(arrays), metadata["about"])

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with model_file.opened(content) as parts:
            return cls.restore(*parts)
