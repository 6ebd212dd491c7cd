"""A model's measured figures as text."""

from collections.abc import Iterator
from typing import Any

from predictor.clinical.terms import CALIBRATED_ON, TIERS

RISK_COLUMNS = {
    "people": ("People", ","), "cases": ("Cases", ","), "auc": ("AUC", ".3f"), "ada_auc": ("ADA AUC", ".3f"),
    "missed": ("Missed", ","), "ada_missed": ("ADA missed", ","),
    "observed_over_expected": ("O/E", ".2f"), "calibration_slope": ("Slope", ".2f"),
}  # fmt: skip
GRADE_COLUMNS = {
    "people": ("People", ","),
    "albuminuria": ("Albuminuria", ".0%"),
    "retinopathy": ("Retinopathy", ".0%"),
}
CLASS_COLUMNS = {
    "people": ("People", ","), "cases": ("Cases", ","), "auc": ("AUC", ".3f"), "accuracy": ("Accuracy", ".1%"),
    "sensitivity": ("Sensitivity", ".1%"), "specificity": ("Specificity", ".1%"), "mcc": ("MCC", ".3f"),
    "observed_over_expected": ("O/E", ".2f"),
}  # fmt: skip


def as_text(figures: dict[str, Any], logistic: dict[str, Any] | None = None) -> str:
    if "tiers" not in figures:
        rows = {"This model": figures} | ({"Logistic regression": logistic} if logistic else {})
        return "\n".join(_table("", CLASS_COLUMNS, rows))
    grades = {
        f"{basis.capitalize()}, {grade}": row
        for basis, rows in figures["severity"].items()
        for grade, row in rows.items()
    }
    return "\n".join([
        *_table("Risk", RISK_COLUMNS, {TIERS[tier]: row for tier, row in figures["tiers"].items()}),
        "Missed: cases left out when as many people are tested as the ADA test refers.",
        f"O/E and slope: calibration among {CALIBRATED_ON[figures['calibrated_on']]}.",
        "",
        *_table("Severity", GRADE_COLUMNS, grades),
    ])  # fmt: skip


def _table(title: str, columns: dict[str, tuple[str, str]], rows: dict[str, dict[str, Any]]) -> Iterator[str]:
    def line(name: str, cells: list[str]) -> str:
        widths = (max(len(heading), 6) + 2 for heading, _ in columns.values())
        return name.ljust(22) + "".join(cell.rjust(width) for cell, width in zip(cells, widths, strict=True))

    yield line(title, [heading for heading, _ in columns.values()])
    for name, row in rows.items():
        yield line(name, ["-" if row.get(key) is None else format(row[key], how) for key, (_, how) in columns.items()])
