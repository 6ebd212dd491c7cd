"""A recipe fitted to one questionnaire: from a table of answers to logits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from predictor.clinical.fields import Questionnaire

from . import recipes  # noqa: F401  A recipe may bring a step of its own.
from .features import features, matrix, of_fields
from .model_file import OTHER_QUESTIONS, ModelError, check_steps
from .pipeline import Pipeline
from .table import Arrays, Floats, Table, in_batches


@dataclass(frozen=True)
class Classifier:
    questionnaire: Questionnaire
    pipeline: Pipeline
    inputs: list[str]  # the questionnaire's features when it was fitted

    @classmethod
    def fitted(cls, questionnaire: Questionnaire, pipeline: Pipeline) -> Self:
        return cls(questionnaire, pipeline, list(features(questionnaire)))

    @cached_property
    def selected(self) -> list[str]:
        return self.pipeline.reads(self.inputs)

    @cached_property
    def fields(self) -> list[str]:
        """Those behind the selected inputs."""
        names = {name.partition("=")[0] for name in self.selected}
        names |= {"height_cm", "weight_kg"} if "BMI" in names else set()
        return [field.name for field in self.questionnaire.inputs if field.name in names]

    @property
    def method(self) -> list[str]:
        return [step.kind.title for step in self.pipeline.steps]

    def logits(self, table: Table) -> Floats:
        """[people, classes]"""
        x = matrix(self.questionnaire, table, self.inputs)
        return np.concatenate(list(map(self.pipeline.transform, in_batches(x))))

    def gates(self, table: Table) -> Iterator[dict[str, float]]:
        """For each person. They are empty unless it is a Skip-GRU."""
        x, gates = matrix(self.questionnaire, table, self.inputs), self.pipeline.gates
        for row in gates(x).round(3).tolist() if gates else [()] * len(x):
            yield dict(zip(self.selected, row, strict=False))

    @classmethod
    def restore(cls, questionnaire: Questionnaire, steps: list[str], arrays: Arrays, metadata: dict[str, Any]) -> Self:
        check_steps(steps)
        restored = cls(questionnaire, Pipeline.from_arrays(steps, arrays), of_fields(questionnaire, metadata["fields"]))
        if metadata["inputs"] != restored.inputs:
            raise ModelError(OTHER_QUESTIONS)
        restored.pipeline.transform(np.zeros((1, len(restored.inputs))))  # so that arrays that do not fit fail now
        return restored
