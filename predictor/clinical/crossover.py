"""What passes between a research form and a patient's clinical record.

A research form may be filled in with trial values, so it can call for care but never take a patient off the list.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import isclose

from .answers import Answers, Value
from .catalogue import AGE, DIASTOLIC, HBA1C, SCREENING, SYSTOLIC, TESTS
from .fields import Questionnaire
from .findings import Findings, judge
from .history import History
from .terms import Guideline, Urgency
from .urgency import urgency_of

# What the urgency rules read. The two pressures are one reading.
READINGS = (*((name,) for name in (*TESTS, "ketones_mmol_l")), (SYSTOLIC, DIASTOLIC))
MEASURED = {name for reading in READINGS for name in reading}


def clinical_values(questionnaire: Questionnaire, answers: Answers) -> Answers:
    """Those that stand for clinical fields, under their clinical names."""
    if not questionnaire.research:
        return answers
    named = ((questionnaire.by_name[name].clinical_name, value) for name, value in answers.items())
    return Answers({name: value for name, value in named if name in SCREENING.by_name})


def from_the_record(questionnaire: Questionnaire, held: Answers) -> Iterator[tuple[str, Value]]:
    """What a research form can start with, by field name."""
    for field in questionnaire.inputs:
        if value := held.usable(field.clinical_name):
            yield field.name, value
        elif field.name == "BMI" and held.bmi:
            yield field.name, Value(f"{held.bmi:.1f}", field.units[0].suffix)
        elif field.name == "Age" and field.choices and (age := held.number(AGE) or 0) >= 18:
            yield field.name, Value(str(min(max(int(age) - 20, 0) // 5 + 1, len(field.choices))))


def judge_measurements(values: Answers, guideline: Guideline, held: Answers | None = None) -> Findings:
    """The rules that these measurements bring about, in someone whose record holds `held`."""
    context = Answers({name: value for name, value in (values | (held or {})).items() if name not in MEASURED})
    found = judge(Answers(context | {name: values[name] for name in MEASURED & values.keys()}), guideline)
    regardless = judge(context, guideline).rules
    rules = tuple(rule for rule in found.rules if rule not in regardless)
    return Findings(found.path, rules, glycaemia=found.glycaemia, research=True)


def for_the_record(values: Answers, history: History, guideline: Guideline) -> Answers:
    """The dated measurements that call for care, with any age, sex, height and weight that the record lacks.

    Empty if there are none. One that would lower the urgency is left out, unless it needs an alert of its own.
    """
    held = history.held()
    lacking = {f.name: values[f.name] for f in SCREENING.required if f.name in values and f.name not in held}
    before = history.review(Answers(lacking), guideline).findings
    kept = Answers()
    for names in READINGS:
        reading = {name: values[name] for name in names if name in values}
        # A value that was copied from the record is not a second test.
        if all(name in held and _same(value, held[name]) for name, value in reading.items()):
            continue
        if HBA1C in reading and held.yes("hba1c_unreliable"):
            reading[HBA1C] = replace(reading[HBA1C], unreliable=True)
        review = history.review(Answers(lacking | reading), guideline)
        own = judge_measurements(Answers(lacking | reading), guideline, held).rules
        gained = set(review.findings.rules) - set(before.rules)
        calls_for = urgency_of(gained | set(own) if review.alert is not Urgency.NONE else gained)
        lowers = urgency_of(review.findings.rules).rank < urgency_of(before.rules).rank
        if own and (calls_for.rank >= Urgency.TODAY.rank or (calls_for is not Urgency.NONE and not lowers)):
            kept |= reading
    return Answers(lacking | kept) if kept else kept


def _same(one: Value, other: Value) -> bool:
    """In different units, to within rounding."""
    return isclose(one.standard, other.standard, rel_tol=0 if one.unit == other.unit else 0.01)
