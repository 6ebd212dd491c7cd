"""What the page of a research result adds to a patient's record."""

from typing import Any

from predictor.clinical.crossover import MEASURED, clinical_values
from predictor.clinical.outcome import GATE_OPENS
from predictor.models import Assessment

from .values import rows


def contents(assessment: Assessment) -> dict[str, Any]:
    questionnaire, answers, model = assessment.form, assessment.answers, assessment.result.model
    fields = questionnaire.inputs
    read = model.metadata["about"]["predictors"] if model else [field.name for field in fields]
    gates = assessment.result.outcome.prediction.gates
    estimated = [field.label for field in fields if field.name in read and not answers.usable(field.name)]

    def use(name: str) -> str:
        if name not in read:
            # A Skip-GRU's recipe estimates a blank from all the other answers.
            return "used only to estimate blanks" if gates and estimated else "not read by this model"
        if name in gates:
            return f"gate {gates[name]:.2f}, {'let in' if gates[name] >= GATE_OPENS else 'skipped'}"
        return ""

    return {
        "questionnaire": questionnaire,
        "answers": [row | {"use": use(f.name)} for row, f in zip(rows(answers, fields, True), fields, strict=True)],
        "estimated": estimated,
        "has_measurements": bool(MEASURED & clinical_values(questionnaire, answers).keys()),
    }
