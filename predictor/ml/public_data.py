"""Each research questionnaire's public data: where it comes from, and reading it."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from predictor import installed
from predictor.clinical.catalogue import FASTING, HBA1C
from predictor.clinical.fields import Questionnaire
from predictor.clinical.glycaemia import DIABETES
from predictor.clinical.questionnaires import CHECKUP, LAB_PANEL, LIFESTYLE, PIMA
from predictor.exchange.people import PeopleFile
from predictor.exchange.sheets import UnreadableFile

from . import dataset, nhanes, nhanes_files
from .dataset import BALANCED_LABEL, Dataset
from .downloads import DataError, fetch
from .progress import Progress


def _half_with_diabetes(survey: pd.DataFrame) -> pd.DataFrame:
    """As the paper's file was made: every case, and as many others at random."""
    if BALANCED_LABEL not in survey:
        raise DataError(f"It has no column {BALANCED_LABEL}.")
    cases = survey[BALANCED_LABEL] == 1
    return pd.concat([survey[~cases].sample(int(cases.sum()), random_state=0), survey[cases]])


@dataclass(frozen=True)
class PublicFile:
    questionnaire: Questionnaire
    source: str
    rows: int
    address: str
    published_rows: int = 0  # 0 where the publisher serves it only to a browser
    draw: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table

    @property
    def name(self) -> str:
        return installed.PUBLIC_DATA[self.questionnaire.name]

    def download(self, folder: Path, mirror: str = "") -> None:
        """If it is missing, and can be fetched."""
        if self.published_rows and not (folder / self.name).exists():
            url = f"{mirror.rstrip('/')}/{self.questionnaire.name}.csv" if mirror else self.address
            fetch(url, folder / self.name, self._checked)

    def _checked(self, content: bytes) -> bytes:
        table = pd.read_csv(io.BytesIO(content))
        if len(table) != self.published_rows:
            raise DataError(f"It has {len(table):,} rows, and the published file has {self.published_rows:,}.")
        for field in self.questionnaire.inputs:
            if not {name.lower() for name in (field.name, *field.aliases)} & set(table.columns.str.lower()):
                raise DataError(f"It has no column {field.name}.")
        return self.draw(table).to_csv(index=False).encode()

    def read(self, folder: Path) -> Dataset:
        if not (path := folder / self.name).exists():
            raise DataError(f"{path} is missing. {self.remedy}")
        try:
            file = PeopleFile(path, date.today(), questionnaire=self.questionnaire)
            data, _ = dataset.read(file, self.source, public=True)
            if len(data) != self.rows:
                raise DataError(f"It has {len(data):,} usable rows, and the published file has {self.rows:,}.")
        except (UnreadableFile, DataError) as error:
            raise DataError(f"{path} is not the published file. {error} Delete it. {self.remedy}") from error
        return data

    @property
    def remedy(self) -> str:
        if self.published_rows:
            return "Download it with the `datasets` command, or set DIABETESAPP_DATASETS to a folder that has it."
        return f"Download the CSV file from {self.address}, and save it under that name."


# fmt: off
FILES = {file.questionnaire: file for file in (
    PublicFile(LIFESTYLE, "BRFSS 2015", 70_692,
               "https://archive.ics.uci.edu/static/public/891/data.csv", 253_680, _half_with_diabetes),
    PublicFile(PIMA, "Pima", 768, "https://www.openml.org/data/get_csv/37/dataset_37_diabetes", 768),
    PublicFile(LAB_PANEL, "LMCH", 1000, installed.LMCH_ADDRESS),
)}
# fmt: on


def download(questionnaire: Questionnaire, folder: Path, progress: Progress) -> None:
    """Whatever is missing."""
    if file := FILES.get(questionnaire):
        if not (folder / file.name).exists():
            progress.part(0, 1, f"Downloading {file.source}")
            file.download(folder)
        return
    missing = [file for file in nhanes_files.all_files() if not file.path(folder).exists()]
    for done, survey_file in enumerate(missing):
        progress.part(done / len(missing), 1, f"Downloading NHANES, file {done + 1} of {len(missing)}")
        nhanes_files.download(folder, [survey_file], lambda _: None)


def load(questionnaire: Questionnaire, folder: Path, cycles: Sequence[int] = tuple(nhanes_files.CYCLES)) -> Dataset:
    return FILES[questionnaire].read(folder) if questionnaire in FILES else _checkup(folder, cycles)


def _checkup(folder: Path, cycles: Sequence[int]) -> Dataset:
    """Adults who had fasted and were not pregnant, with a diagnosis or an HbA1c to label them by."""
    people = pd.concat([nhanes.read_cycle(folder, year) for year in cycles])
    known = people.known_diabetes == "yes"
    people = people.assign(case=known | (people[HBA1C] >= DIABETES[HBA1C].conventional))
    people = people[people[FASTING].notna() & (people.pregnant != "yes") & (known | people[HBA1C].notna())]
    table = {f.name: people[f.name].where(people[f.name].between(*f.possible)).to_numpy(float) for f in CHECKUP.inputs}
    return replace(
        Dataset.of(CHECKUP, nhanes_files.describe(cycles), table, people.case.to_numpy(np.int64)), public=True
    )
