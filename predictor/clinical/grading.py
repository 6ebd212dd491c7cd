"""Who gets a severity grade, and the floors that no cluster may go below."""

from .answers import Answers, Limit
from .catalogue import FASTING, GLUCOSES, HBA1C
from .findings import Findings
from .terms import Band, Basis, Glycaemia, Path, Severity
from .urgency import FASTING_250, GLUCOSE_300, HBA1C_10

FLOORS = (
    (Severity.HIGH, HBA1C, HBA1C_10),
    (Severity.HIGH, FASTING, FASTING_250),
    *((Severity.HIGH, name, GLUCOSE_300) for name in GLUCOSES),
    (Severity.MODERATE, HBA1C, Limit(8, 64)),
    (Severity.MODERATE, FASTING, Limit(180, 10.0)),
)


def grade_basis(answers: Answers, findings: Findings, band: Band | None) -> Basis | None:
    if answers.doubtful:
        return None
    if findings.path is Path.KNOWN_DIABETES or findings.glycaemia is Glycaemia.DIABETES:
        return Basis.MEASURED if answers.usable(HBA1C) or answers.usable(FASTING) else Basis.PROVISIONAL
    return Basis.PROVISIONAL if band is Band.HIGH and findings.glycaemia is None else None


def floor(answers: Answers) -> tuple[Severity, str | None]:
    """The lowest grade that the tests allow, and the field that sets it."""
    for severity, name, limit in FLOORS:
        if (value := answers.usable(name)) and value.reaches(limit):
            return severity, name
    return Severity.LOW, None
