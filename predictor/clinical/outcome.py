"""What the model adds to the rules' findings, and the two together as one result."""

from dataclasses import dataclass, field
from typing import Any, Self

from .findings import Findings
from .terms import Band, Basis, Change, Confirmation, Glycaemia, Path, Severity, Urgency
from .urgency import MODEL_RISK, urgency_of, worst_first

RAISED_FROM, HIGH_FROM = 0.04, 0.15
GATE_OPENS = 0.5
SMALLEST_REASON = 0.02  # log-odds: a factor that moves the odds by under 2 % is not worth naming
COLUMNS = (
    "path", "p_diabetes", "p_prediabetes", "risk_band", "ada_score", "glycaemia",
    "severity", "severity_basis", "urgency", "reason_1", "reason_2", "reason_3",
)  # fmt: skip


def _plain(value: Any) -> Any:
    """Like `dataclasses.asdict`, without the copying that takes most of its time."""
    if names := getattr(value, "__dataclass_fields__", None):
        return {name: _plain(getattr(value, name)) for name in names}
    return [_plain(each) for each in value] if isinstance(value, tuple) else value


def band_of(p_diabetes: float | None) -> Band | None:
    if p_diabetes is None:
        return None
    return Band.HIGH if p_diabetes >= HIGH_FROM else Band.RAISED if p_diabetes >= RAISED_FROM else Band.LOW


@dataclass(frozen=True, slots=True)
class Effect:
    factor: str
    weight: float  # LIME's coefficient, in log-odds
    share: float  # its part of the gap between the baseline and this person's chance


@dataclass(frozen=True, slots=True)
class Explanation:
    baseline: float  # the chance for a typical adult of this sex who answered the same questions
    effects: tuple[Effect, ...]  # largest first
    fit: float  # R² of the linear model on its own samples

    @property
    def reasons(self) -> list[str]:
        return [effect.factor for effect in self.effects if effect.weight >= SMALLEST_REASON][:3]


@dataclass(frozen=True, slots=True)
class Grade:
    severity: Severity
    basis: Basis
    fields: tuple[str, ...]  # the answers that set it, worst first
    raising: int = 0  # how many of them push it up
    unknown: tuple[str, ...] = ()  # those that would have counted
    by_limit: bool = False  # a test passed a fixed limit, which outranks the clusters


@dataclass(frozen=True, slots=True)
class Comparison:
    """The chance for people who differ from this one only in something that can be changed."""

    change: Change
    p_diabetes: float


@dataclass(frozen=True, slots=True)
class Prediction:
    p_diabetes: float | None = None
    p_prediabetes: float | None = None
    grade: Grade | None = None
    explanation: Explanation | None = None
    comparisons: tuple[Comparison, ...] = ()
    gates: dict[str, float] = field(default_factory=dict)  # a Skip-GRU's probability of letting in each input


@dataclass(frozen=True, slots=True)
class Outcome:
    findings: Findings
    prediction: Prediction = Prediction()  # empty until a worker has run

    @property
    def band(self) -> Band | None:
        """Its limits are for undiagnosed diabetes, which no research model predicts."""
        return None if self.findings.research else band_of(self.prediction.p_diabetes)

    @property
    def rules(self) -> tuple[str, ...]:
        """The model can add a reason to test. It never takes one away."""
        if self.band in (Band.RAISED, Band.HIGH) and self.findings.glycaemia is None:
            return worst_first((*self.findings.rules, MODEL_RISK))
        return self.findings.rules

    @property
    def urgency(self) -> Urgency:
        return urgency_of(self.rules)

    @property
    def undecided(self) -> bool:
        """The rules found nothing, but the model has not spoken and may yet call for a test."""
        untested = self.findings.path is Path.SCREENING and self.findings.glycaemia is None
        return untested and not self.rules and self.prediction.p_diabetes is None

    @property
    def stated_urgency(self) -> Urgency | None:
        """None where `none` would reassure without grounds."""
        if self.findings.research and not self.findings.glycaemia and not self.rules:
            return None
        return None if self.undecided else self.urgency

    def columns(self) -> dict[str, Any]:
        """The result as `score` and the API give it, with None where a column does not apply."""
        found, predicted, grade = self.findings, self.prediction, self.prediction.grade
        reasons = predicted.explanation.reasons if predicted.explanation else []
        values = (
            None if found.research else found.path, predicted.p_diabetes, predicted.p_prediabetes, self.band,
            found.ada_score, found.glycaemia, grade and grade.severity, grade and grade.basis, self.stated_urgency,
            *reasons, *[None] * (3 - len(reasons)),
        )  # fmt: skip
        return dict(zip(COLUMNS, values, strict=True))

    def to_json(self) -> dict[str, Any]:
        return _plain(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        found, predicted = stored["findings"], stored["prediction"]
        grade, explanation = predicted["grade"], predicted["explanation"]
        findings = Findings(
            Path(found["path"]),
            tuple(found["rules"]),
            found["ada_score"],
            found["glycaemia"] and Glycaemia(found["glycaemia"]),
            found["confirmation"] and Confirmation(found["confirmation"]),
            found["raised_before"],
            found.get("research", False),
        )
        if grade:
            names = {key: tuple(value) for key, value in grade.items() if isinstance(value, list)}
            grade = Grade(**grade | names | {"severity": Severity(grade["severity"]), "basis": Basis(grade["basis"])})
        if explanation:
            effects = tuple(Effect(**effect) for effect in explanation["effects"])
            explanation = Explanation(explanation["baseline"], effects, explanation["fit"])
        comparisons = tuple(Comparison(Change(c["change"]), c["p_diabetes"]) for c in predicted.get("comparisons", ()))
        chances = predicted["p_diabetes"], predicted["p_prediabetes"]
        return cls(findings, Prediction(*chances, grade, explanation, comparisons, predicted.get("gates", {})))
