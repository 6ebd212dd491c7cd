"""How soon someone needs care: a table of rules, worst first. docs/clinical.md mirrors it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .ada import TEST_FROM, ada_score
from .answers import Answers, Limit
from .catalogue import DIASTOLIC, FASTING, GLUCOSES, HBA1C, OGTT, RANDOM, SYSTOLIC
from .glycaemia import GLUCOSE_200, glycaemia, worst_range
from .terms import Glycaemia, Guideline, Path, Urgency

HBA1C_10 = Limit(10, 86)
FASTING_250 = Limit(250, 13.9)
GLUCOSE_300 = Limit(300, 16.7)
LOW_GLUCOSE = Limit(70, 3.9)


class Facts:
    """What the rules ask about. A glucose in a doubtful unit counts as it was entered."""

    def __init__(self, answers: Answers, guideline: Guideline) -> None:
        self.answers = answers
        self.known = answers.yes("known_diabetes")
        self.pregnant = answers.yes("pregnant")
        self.child_or_pregnant = self.pregnant or answers.child
        self.symptoms = answers.symptoms
        self.glycaemia = glycaemia(answers, guideline)
        self.diabetes_range = self.glycaemia is Glycaemia.DIABETES
        self.untested = answers.path is Path.SCREENING and self.glycaemia is None
        self.hba1c_10 = answers.reaches(HBA1C, HBA1C_10)  # counts even when marked unreliable
        self.ketones = answers.number("ketones_mmol_l") or 0
        self._worst_test = worst_range(answers, (HBA1C, FASTING, OGTT), guideline)
        self._glucoses = [answers[name] for name in GLUCOSES if name in answers]
        self._pressure = answers.number(SYSTOLIC) or 0, answers.number(DIASTOLIC) or 0

    def glucose_from(self, limit: Limit) -> bool:
        return any(value.reaches(limit) for value in self._glucoses)

    def glucose_under(self, limit: Limit) -> bool:
        return any(name in self.answers and not self.answers.reaches(name, limit) for name in (FASTING, RANDOM))

    def pressure_from(self, systolic: int, diastolic: int) -> bool:
        return self._pressure[0] >= systolic or self._pressure[1] >= diastolic

    def undiagnosed_child_or_pregnant(self, found: Glycaemia) -> bool:
        worst = Glycaemia.DIABETES if self.hba1c_10 else self._worst_test
        return self.child_or_pregnant and not self.known and worst is found


@dataclass(frozen=True)
class Rule:
    urgency: Urgency
    reason: str  # shown to staff
    applies: Callable[[Facts], bool] | None  # None: decided from the model or the history


EMERGENCY, TODAY, SOON, ROUTINE = Urgency.EMERGENCY, Urgency.TODAY, Urgency.SOON, Urgency.ROUTINE
OLD_RESULT, MODEL_RISK = "old_result", "model_risk"

# Stored results hold these codes.
# fmt: off
RULES = {
    "very_unwell": Rule(EMERGENCY, "Very unwell", lambda f: f.answers.yes("very_unwell")),
    "glucose_600": Rule(EMERGENCY, "Glucose from 600 mg/dL (33.3 mmol/L)",
        lambda f: f.glucose_from(Limit(600, 33.3))),
    "glucose_under_54": Rule(EMERGENCY, "Glucose under 54 mg/dL (3.0 mmol/L)",
        lambda f: f.glucose_under(Limit(54, 3.0))),
    "ketones_over_3": Rule(EMERGENCY, "Ketones over 3 mmol/L", lambda f: f.ketones > 3),
    "pregnant_pressure_160": Rule(EMERGENCY, "Pregnant, with blood pressure from 160/110",
        lambda f: f.pregnant and f.pressure_from(160, 110)),

    "doubtful_unit": Rule(TODAY, "A glucose may be in the wrong unit", lambda f: f.answers.doubtful),
    "glucose_300": Rule(TODAY, "Glucose from 300 mg/dL (16.7 mmol/L)", lambda f: f.glucose_from(GLUCOSE_300)),
    "ketones_raised": Rule(TODAY, "Ketones from 1.6 mmol/L", lambda f: f.ketones >= 1.6),
    "known_low_glucose": Rule(TODAY, "Diabetes, with glucose under 70 mg/dL (3.9 mmol/L)",
        lambda f: f.known and f.glucose_under(LOW_GLUCOSE)),
    "both_symptoms": Rule(TODAY, "Thirst and weight loss", lambda f: f.symptoms == 2),
    "symptom_and_high_test": Rule(TODAY, "A symptom, with a high glucose or HbA1c",
        lambda f: f.symptoms > 0 and (f.diabetes_range or f.glucose_from(GLUCOSE_200) or f.hba1c_10)),
    "pressure_180": Rule(TODAY, "Blood pressure from 180/120", lambda f: f.pressure_from(180, 120)),
    "pregnant_pressure_140": Rule(TODAY, "Pregnant, with blood pressure from 140/90",
        lambda f: f.pregnant and f.pressure_from(140, 90)),
    "child_or_pregnant_symptom": Rule(TODAY, "Under 18 or pregnant, with a symptom",
        lambda f: f.child_or_pregnant and f.symptoms > 0),
    "child_or_pregnant_high_test": Rule(TODAY, "Under 18 or pregnant, with a test at the diabetes limits",
        lambda f: (f.child_or_pregnant and f.glucose_from(GLUCOSE_200))
        or f.undiagnosed_child_or_pregnant(Glycaemia.DIABETES)),

    "symptom": Rule(SOON, "A symptom of diabetes", lambda f: f.symptoms == 1),
    "hba1c_10": Rule(SOON, "HbA1c from 10 % (86 mmol/mol)", lambda f: f.hba1c_10),
    "fasting_250": Rule(SOON, "Fasting glucose from 250 mg/dL (13.9 mmol/L)",
        lambda f: f.answers.reaches(FASTING, FASTING_250)),
    "diabetes_range": Rule(SOON, "A test in the diabetes range", lambda f: not f.known and f.diabetes_range),
    "random_200": Rule(SOON, "Random glucose from 200 mg/dL (11.1 mmol/L)",
        lambda f: not f.known and f.answers.reaches(RANDOM, GLUCOSE_200)),
    "pregnant_with_diabetes": Rule(SOON, "Pregnant, with diabetes", lambda f: f.pregnant and f.known),
    "pregnant_fasting_92": Rule(SOON, "Pregnant, with fasting glucose from 92 mg/dL (5.1 mmol/L)",
        lambda f: f.pregnant and f.answers.reaches(FASTING, Limit(92, 5.1))),
    "child_or_pregnant_raised_test": Rule(SOON, "Under 18 or pregnant, with a test at the prediabetes limits",
        lambda f: f.undiagnosed_child_or_pregnant(Glycaemia.PREDIABETES)),
    OLD_RESULT: Rule(SOON, "An earlier test at the diabetes limits has not been followed up", None),

    "known_diabetes": Rule(ROUTINE, "Diabetes review", lambda f: f.known),
    "prediabetes_range": Rule(ROUTINE, "A test in the prediabetes range",
        lambda f: not f.known and f.glycaemia is Glycaemia.PREDIABETES),
    "random_140": Rule(ROUTINE, "Random glucose from 140 mg/dL (7.8 mmol/L)",
        lambda f: f.untested and f.answers.reaches(RANDOM, Limit(140, 7.8))),
    MODEL_RISK: Rule(ROUTINE, "Raised or high risk, and no recent test", None),
    "ada_score": Rule(ROUTINE, "ADA score from 5, and no recent test",
        lambda f: f.untested and ada_score(f.answers) >= TEST_FROM),
    "earlier_high_sugar": Rule(ROUTINE, "Earlier prediabetes or gestational diabetes",
        lambda f: f.untested and (f.answers.yes("prediabetes_history") or f.answers.yes("gestational_diabetes"))),
    "other_reason": Rule(ROUTINE, "Another reason to test",
        lambda f: f.untested and f.answers.yes("other_reason_to_test")),
    "unreliable_hba1c": Rule(ROUTINE, "HbA1c is unreliable: needs a glucose test",
        lambda f: f.untested and f.answers.hba1c_unreliable),
    "pressure_140": Rule(ROUTINE, "Blood pressure from 140/90", lambda f: f.pressure_from(140, 90)),
}
# fmt: on
POSITION = {code: position for position, code in enumerate(RULES)}


def triggered(facts: Facts) -> tuple[str, ...]:
    return tuple(code for code, rule in RULES.items() if rule.applies and rule.applies(facts))


def worst_first(codes: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(codes, key=POSITION.__getitem__))


def urgency_of(codes: Iterable[str]) -> Urgency:
    worst = min(codes, key=POSITION.__getitem__, default=None)
    return RULES[worst].urgency if worst else Urgency.NONE
