"""A trained screening model, and its one file: safetensors arrays with JSON metadata."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from predictor.clinical import terms
from predictor.clinical.answers import Answers
from predictor.clinical.findings import Findings
from predictor.clinical.grading import grade_basis
from predictor.clinical.outcome import Explanation, Grade, Prediction, band_of
from predictor.clinical.terms import Basis

from . import inputs
from .comparisons import compare
from .risk import RiskModel
from .severity import Grader
from .table import SIGNATURE, Floats, Table, tabulate, take

FORMAT = 2
SHIPPED = Path(__file__).parents[1] / "pretrained" / "screening.safetensors"
STEPS = ["normal_quantiles", "cgru", "platt", "random_glucose_update"]


class ModelError(Exception):
    """A file is not a model that this version can use."""


def read_metadata(content: bytes) -> dict[str, Any]:
    # safetensors reads metadata only from a path. Its header is a length and then JSON.
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return dict(json.loads(header["__metadata__"]["diabetesapp"]))


@dataclass(frozen=True)
class Model:
    risk: RiskModel
    graders: dict[Basis, Grader]
    typical: dict[str, Floats]  # each field's usual value, by sex
    seen: np.ndarray
    about: dict[str, Any]  # questionnaire, recipe, seed, trained_on, held_out, card

    def predict(self, cases: Sequence[tuple[Answers, Findings]], *, explain: bool) -> list[Prediction]:
        table = tabulate([answers for answers, _ in cases])
        screened = np.array([findings.path is terms.Path.SCREENING for _, findings in cases], dtype=bool)
        rows, screened_table = np.flatnonzero(screened).tolist(), take(table, screened)
        chances = dict(zip(rows, self.risk.predict_proba(screened_table).round(5).tolist(), strict=True))
        explanations, comparisons = {}, {}
        if explain:
            people = [cases[row][0] for row in rows]
            explanations = dict(zip(rows, self._explain(screened_table), strict=True))
            comparisons = dict(zip(rows, compare(self.risk, people, screened_table), strict=True))
        pairs = [chances.get(row, (None, None)) for row in range(len(cases))]

        bases = [grade_basis(*case, band_of(pair[0])) for case, pair in zip(cases, pairs, strict=True)]
        grades: dict[int, Grade] = {}
        for basis, grader in self.graders.items():
            if rows := [row for row, found in enumerate(bases) if found is basis]:
                graded = grader.grade([cases[row][0] for row in rows], take(table, np.array(rows)))
                grades.update(zip(rows, graded, strict=True))
        return [
            Prediction(pair[0], pair[1], grades.get(row), explanations.get(row), comparisons.get(row, ()))
            for row, pair in enumerate(pairs)
        ]

    def _explain(self, table: Table) -> list[Explanation]:
        from .explain import explain  # lime brings in scikit-learn, which plain scoring need not wait for

        return list(explain(self.risk.single_precision, table, self.typical))

    def to_bytes(self) -> bytes:
        arrays = self.risk.arrays() | {"seen": self.seen} | {f"typical.{n}": v for n, v in self.typical.items()}
        metadata = {
            "format": FORMAT, "fields": SIGNATURE, "inputs": inputs.NAMES, "steps": STEPS, "about": self.about,
            "severity": [asdict(grader) for grader in self.graders.values()],
        }  # fmt: skip
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        return safetensors.numpy.save(contiguous, {"diabetesapp": json.dumps(metadata, allow_nan=False)})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            arrays, metadata = safetensors.numpy.load(content), read_metadata(content)
            if metadata["format"] != FORMAT:
                raise ModelError(f"It has format {metadata['format']}, and this version reads format {FORMAT}.")
            if (metadata["fields"], metadata["inputs"], metadata["steps"]) != (SIGNATURE, inputs.NAMES, STEPS):
                raise ModelError("It was trained on other questions than this version asks.")
            if not all(np.isfinite(a).all() for name, a in arrays.items() if not name.startswith("typical.")):
                raise ValueError("a weight is not finite")
            graders = {grader.basis: grader for grader in map(Grader.from_json, metadata["severity"])}
            typical = {name: arrays[f"typical.{name}"] for name in SIGNATURE}
            return cls(RiskModel.from_arrays(arrays), graders, typical, arrays["seen"], metadata["about"])
        except (SafetensorError, ValueError, KeyError, TypeError, RuntimeError) as error:
            raise ModelError("It is damaged, or is not a diabetesapp model.") from error
