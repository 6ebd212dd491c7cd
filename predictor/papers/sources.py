"""The public data that the papers need, read once each."""

from functools import cached_property
from pathlib import Path

import numpy as np

from predictor.clinical.catalogue import SCREENING
from predictor.clinical.fields import Questionnaire
from predictor.ml import nhanes, nhanes_files, public_data
from predictor.ml.cohort import Cohort
from predictor.ml.dataset import Dataset

QUICK_ROWS = 1500


class Sources:
    """A quick run has a sample of each large set, and two folds."""

    def __init__(self, folder: Path, quick: bool) -> None:
        self.folder, self.quick = folder, quick
        self.cycles = list(nhanes_files.CYCLES)[-1 if quick else 0 :]
        self._read: dict[Questionnaire, Dataset] = {}

    def folds(self, wanted: int) -> int:
        return 2 if self.quick else wanted

    def of(self, questionnaire: Questionnaire) -> Dataset:
        if questionnaire not in self._read:
            self._read[questionnaire] = self._sample(public_data.load(questionnaire, self.folder, self.cycles))
        return self._read[questionnaire]

    @cached_property
    def screening(self) -> Dataset:
        cohort, source = Cohort(nhanes.load(self.folder, self.cycles)), nhanes_files.describe(self.cycles)
        return self._sample(Dataset.of(SCREENING, source, cohort.table, cohort.diabetes.astype(np.int64)))

    def _sample(self, data: Dataset) -> Dataset:
        if not self.quick or len(data) <= QUICK_ROWS:
            return data
        return data[np.random.default_rng(0).permutation(len(data))[:QUICK_ROWS]]
