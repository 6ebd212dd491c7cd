"""A trained model of a research questionnaire."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp, softmax

from predictor.clinical.answers import Answers
from predictor.clinical.fields import Questionnaire
from predictor.clinical.findings import Findings
from predictor.clinical.outcome import Explanation, Grade, Prediction
from predictor.clinical.questionnaires import RESEARCH
from predictor.clinical.terms import Diagnosis

from . import model_file, seen
from .classifier import Classifier
from .descriptor_search import Clusters
from .features import features
from .seen import Memory
from .table import Arrays, Floats, Table, size, tabulate, take

SUREST = 0.999  # No data set here is large enough to support more.


@dataclass(frozen=True)
class ResearchModel:
    classifier: Classifier
    shift: Floats  # added to the logits, from the training file's mix of classes to the real one
    prevalence: Floats  # the real share of each class
    clusters: Clusters | None
    typical: dict[str, Floats]  # each field's usual value among those without diabetes
    seen: Memory
    about: dict[str, Any]

    @property
    def questionnaire(self) -> Questionnaire:
        return self.classifier.questionnaire

    def predict_proba(self, table: Table) -> Floats:
        """[people, classes], in the order of `Diagnosis`."""
        return softmax(self.classifier.logits(table) + self.shift, axis=1)

    def logits(self, table: Table) -> Floats:
        """Each class against the rest, starting from diabetes and ending with none."""
        logits = np.roll(self.classifier.logits(table) + self.shift, -1, axis=1)
        others = [logsumexp(np.delete(logits, one, axis=1), axis=1) for one in range(logits.shape[1])]
        return logits - np.column_stack(others)

    def flags(self, chances: Floats) -> np.ndarray:
        """Those predicted to have diabetes: likelier than average, which is from one half in a 50/50 file."""
        return chances[:, Diagnosis.DIABETES] >= self.prevalence[Diagnosis.DIABETES]

    def descriptors(self, table: Table) -> dict[str, Floats]:
        return {name: feature(table) for name, feature in features(self.questionnaire).items()}

    def predict(self, cases: Sequence[tuple[Answers, Findings]], *, explain: bool) -> list[Prediction]:
        table = tabulate([answers for answers, _ in cases], self.questionnaire)
        chances = self.predict_proba(table)
        grades: dict[int, Grade] = {}
        if self.clusters:
            rows = np.flatnonzero(self.flags(chances))
            grades.update(zip(rows.tolist(), self.clusters.grade(self.descriptors(take(table, rows))), strict=True))
        explanations = dict(enumerate(self.explain(table) if explain else ()))
        gates = list(self.classifier.gates(table)) if explain else [{}] * size(table)
        return [
            Prediction(diabetes, next(iter(more), None), grades.get(row), explanations.get(row), gates=gates[row])
            for row, (_, diabetes, *more) in enumerate(chances.clip(max=SUREST).round(5).tolist())
        ]

    def explain(self, table: Table, output: int = 0) -> list[Explanation]:
        from .explain import explain  # lime brings in scikit-learn, which plain scoring need not wait for

        return list(explain(self, table, self.typical, questionnaire=self.questionnaire, output=output))

    def to_bytes(self) -> bytes:
        pipeline, typical = self.classifier.pipeline, {f"typical.{n}": v for n, v in self.typical.items()}
        arrays = pipeline.arrays() | typical | {"shift": self.shift, "prevalence": self.prevalence}
        arrays |= seen.arrays(self.seen)
        severity = [asdict(self.clusters)] if self.clusters else []
        return model_file.write(arrays, self.about, self.typical, self.classifier.inputs, pipeline.names, severity)

    @classmethod
    def restore(cls, arrays: Arrays, metadata: dict[str, Any]) -> Self:
        questionnaire = RESEARCH[metadata["about"]["questionnaire"]]
        classifier = Classifier.restore(questionnaire, metadata["steps"], arrays, metadata)
        clusters = next(map(Clusters.from_json, metadata["severity"]), None)
        typical = {name: arrays[f"typical.{name}"] for name in metadata["fields"]}
        memory = seen.from_arrays(arrays)
        return cls(classifier, arrays["shift"], arrays["prevalence"], clusters, typical, memory, metadata["about"])
