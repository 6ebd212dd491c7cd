"""Reads NHANES, from the US National Center for Health Statistics, into the catalogue's fields."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path

import pandas as pd

from predictor.clinical.catalogue import POUND, SCREENING
from predictor.clinical.validator import validate

from .cohort import Subject
from .nhanes_files import CYCLES, files_of

YES_NO = {1: "yes", 2: "no"}  # 7 and 9 are "refused" and "don't know"
ETHNICITY = {1: "hispanic", 2: "hispanic", 3: "white", 4: "black", 5: "other", 6: "asian", 7: "other"}
HEALTH = {1: "excellent", 2: "very_good", 3: "good", 4: "fair", 5: "poor"}
# Measurements in the field's standard unit, and yes or no answers. Each may be in any of the files that are read.
AS_PUBLISHED = {
    "RIDAGEYR": "age_years", "BMXHT": "height_cm", "BMXWT": "weight_kg", "BMXWAIST": "waist_cm",
    "BPXPLS": "pulse_bpm", "LBXTC": "total_cholesterol_mg_dl", "LBDHDD": "hdl_mg_dl",
    "LBXSTR": "triglycerides_mg_dl", "LBXSATSI": "alt_u_l", "LBXSASSI": "ast_u_l", "LBXSGTSI": "ggt_u_l",
    "LBXSCR": "creatinine_mg_dl", "LBXSUA": "uric_acid_mg_dl", "LBXGH": "hba1c_percent",
    "LBXGLT": "ogtt_2h_mg_dl", "LBDLDL": "ldl_mg_dl",
    "RIDEXPRG": "pregnant", "MCQ300C": "family_diabetes", "BPQ020": "high_blood_pressure",
}  # fmt: skip


def load(folder: Path, cycles: Iterable[int]) -> list[Subject]:
    """Examined adults from 20, with a height and a weight. Their values pass the validator like anyone's."""
    subjects = []
    for year in cycles:
        table = read_cycle(folder, year)
        columns = [column for column in table if column in SCREENING.columns]
        texts = table[columns].astype(object).map(_as_text).to_numpy()
        for row, albuminuria, retinopathy in zip(texts, table["albuminuria"], table["retinopathy"], strict=True):
            answers = validate(dict(zip(map(str, columns), row, strict=True)), today=date(year, 1, 1)).answers
            if answers.bmi:
                subjects.append(Subject(answers, year, albuminuria, retinopathy))
    return subjects


def read_cycle(folder: Path, year: int) -> pd.DataFrame:
    raw = pd.concat([file.read(folder, AS_PUBLISHED) for file in files_of(year)], axis=1, sort=False)
    raw = raw.loc[:, ~raw.columns.duplicated()]
    raw = raw[(raw.RIDSTATR == 2) & (raw.RIDAGEYR >= 20) & raw.BMXHT.notna() & raw.BMXWT.notna()]
    female = raw.RIAGENDR == 2
    treated = (raw[["DIQ010", "DIQ050", "DIQ070"]] == 1).any(axis=1)
    # In the morning the chemistry panel is the same draw as the fasting glucose, which is the label.
    not_fasting = raw.PHDSESN.isin([1, 2]) & raw.LBXGLU.isna()
    # Asked from 2005. Before, only "borderline diabetes" (3) was; leaving the rest blank would make a blank mean no.
    prediabetes = raw.DIQ160 if year >= 2005 else raw.DIQ010.where(raw.DIQ010 == 2)
    albumin_ratio = 100 * raw.URXUMA / raw.URXUCR
    table = _as_published(raw).assign(
        sex=raw.RIAGENDR.map({1: "male", 2: "female"}),
        # Before 2011 "other" includes Asian. Left blank, it would teach the model that a blank is risky.
        ethnicity=raw.RIDRETH3.fillna(raw.RIDRETH1).map(ETHNICITY),
        highest_weight_kg=(raw.WHD140.where(raw.WHD140 < 7777) * POUND).round(1),
        known_diabetes=treated.map({True: "yes", False: "no"}),
        # Before 2011 those who had never been tested, and so never told, were not asked.
        high_cholesterol=raw.BPQ080.mask(raw.BPQ080.isna() & (raw.BPQ060 == 2), 2).map(YES_NO),
        heart_disease_or_stroke=_any_yes(raw.filter(regex="MCQ160[B-F]")),
        prediabetes_history=prediabetes.mask(raw.DIQ010 == 3, 1).map(YES_NO),
        # Asked from 2007. Counting "never pregnant" as no before then would make a blank mean "has children".
        gestational_diabetes=raw.RHQ162.mask((raw.RHQ131 == 2) & (year >= 2007), 2).map(YES_NO).where(female),
        active=_any_yes(raw[["PAQ650", "PAQ665"]].replace(3, 2)),  # 3 is "unable to"
        smoking=raw.SMQ040.mask(raw.SMQ020 == 2, 0).map({0: "never", 1: "current", 2: "current", 3: "former"}),
        general_health=raw.HUQ010.map(HEALTH),
        systolic_mmhg=raw.filter(regex="BPXSY[1-3]").mean(axis=1).round(),
        diastolic_mmhg=raw.filter(regex="BPXDI[1-3]").replace(0, float("nan")).mean(axis=1).round(),
        fasting_glucose_mg_dl=raw.LBXGLU.where(raw.WTSAF2YR > 0),
        random_glucose_mg_dl=raw.LBXSGL.where(not_fasting),
        albuminuria=(albumin_ratio >= 30).astype(float).where(albumin_ratio.notna()),
        retinopathy=raw.DIQ080.map({1: 1.0, 2: 0.0}),
    )  # fmt: skip
    return table.rename(index=lambda number: f"{CYCLES[year]}{number:.0f}")


def _as_published(raw: pd.DataFrame) -> pd.DataFrame:
    table = raw.reindex(columns=list(AS_PUBLISHED)).rename(columns=AS_PUBLISHED)
    asked = [field.name for field in SCREENING.fields if field.choices and field.name in table]
    return table.assign(**{name: table[name].map(YES_NO) for name in asked})


def _any_yes(answers: pd.DataFrame) -> pd.Series:
    settled = (answers == 1).any(axis=1) | (answers == 2).all(axis=1)
    return (answers == 1).any(axis=1).map({True: "yes", False: "no"}).where(settled)


def _as_text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else "" if pd.isna(cell) else f"{cell:g}"
