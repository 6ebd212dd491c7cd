"""What the blood tests say, by the American Diabetes Association's Standards of Care."""

from collections.abc import Iterable

from .answers import Answers, Limit, Value
from .catalogue import FASTING, HBA1C, OGTT, RANDOM, TESTS
from .terms import Confirmation, Glycaemia, Guideline

GLUCOSE_200 = Limit(200, 11.1)
DIABETES = {HBA1C: Limit(6.5, 48), FASTING: Limit(126, 7.0), OGTT: GLUCOSE_200, RANDOM: GLUCOSE_200}
PREDIABETES = {
    Guideline.ADA: {HBA1C: Limit(5.7, 39), FASTING: Limit(100, 5.6), OGTT: Limit(140, 7.8)},
    Guideline.WHO: {HBA1C: Limit(6.0, 42), FASTING: Limit(110, 6.1), OGTT: Limit(140, 7.8)},
}
HBA1C_TARGET = Limit(7, 53)


def classify(name: str, value: Value, guideline: Guideline) -> Glycaemia:
    """The range of one HbA1c, fasting glucose or OGTT, compared in the unit that was entered."""
    if value.reaches(DIABETES[name]):
        return Glycaemia.DIABETES
    return Glycaemia.PREDIABETES if value.reaches(PREDIABETES[guideline][name]) else Glycaemia.NORMAL


def worst_range(answers: Answers, names: Iterable[str], guideline: Guideline) -> Glycaemia | None:
    ranges = [classify(name, value, guideline) for name in names if (value := answers.usable(name))]
    return max(ranges, key=lambda found: found.rank, default=None)


def glycaemia(answers: Answers, guideline: Guideline) -> Glycaemia | None:
    high_random = answers.usable(RANDOM) and answers.reaches(RANDOM, GLUCOSE_200)
    if high_random and answers.symptoms:
        return Glycaemia.DIABETES
    worst = worst_range(answers, (HBA1C, FASTING, OGTT), guideline)
    return None if worst is Glycaemia.NORMAL and (high_random or answers.doubtful) else worst


def confirmation(answers: Answers, earlier: Iterable[tuple[str, Value]] = ()) -> Confirmation:
    """For someone in the diabetes range. `earlier` holds tests that a repeat has replaced."""
    tests = [(name, answers[name]) for name in TESTS if name in answers] + list(earlier)
    high = [
        name
        for name, value in tests
        if value.reaches(DIABETES[name]) and answers.trusts(name, value) and not value.finger_prick
    ]
    if RANDOM in high and answers.symptoms:
        return Confirmation.WITH_SYMPTOMS
    return Confirmation.TWO_TESTS if sum(name != RANDOM for name in high) >= 2 else Confirmation.NEEDED


def above_target(answers: Answers) -> bool | None:
    """For known diabetes. None where there is no usable HbA1c."""
    value = answers.usable(HBA1C)
    return value.reaches(HBA1C_TARGET) if value else None
