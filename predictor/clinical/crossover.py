"""What passes between a research form and a patient's clinical record.

A research form may be filled in with trial values, so it can raise the urgency and never lower it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import cache

from .answers import Answers, Value
from .catalogue import AGE, BLOOD_READINGS, DIASTOLIC, HBA1C, SCREENING, SYSTOLIC
from .fields import Field, Questionnaire, Topic, Unit
from .findings import Findings, judge
from .terms import Guideline, Urgency
from .urgency import RULES, urgency_of, worst_first
from .validator import Checked, validate

# What the urgency rules read. The two pressures are one reading.
READINGS = (*((name,) for name in BLOOD_READINGS), (SYSTOLIC, DIASTOLIC))
MEASURED = {name for reading in READINGS for name in reading}
STATES = {field.name for field in SCREENING.about(Topic.UNWELL, Topic.SITUATION, Topic.SYMPTOMS)}


def clinical_values(questionnaire: Questionnaire, answers: Answers) -> Answers:
    """Those that stand for clinical fields, under their clinical names."""
    if not questionnaire.research:
        return answers
    named = ((questionnaire.by_name[name].clinical_name, value) for name, value in answers.items())
    return Answers({name: value for name, value in named if name in SCREENING.by_name})


@cache
def rules_only(questionnaire: Questionnaire) -> dict[str, tuple[Field, Unit | None]]:
    """The clinical columns that urgent rules read and this questionnaire lacks. A file may still have them."""
    lacked = (MEASURED | STATES) - {field.clinical_name for field in questionnaire.fields}
    return {column: (field, unit) for column, (field, unit) in SCREENING.columns.items() if field.name in lacked}


def read_for_the_rules(questionnaire: Questionnaire, typed: Mapping[str, str], today: date, mark: str = "") -> Checked:
    """Whatever of `rules_only` was typed. `mark` is the file's decimal mark."""
    if not (beside := {column: typed[column] for column in typed if column in rules_only(questionnaire)}):
        return Checked()
    checked = validate(beside, today=today, decimal_mark=mark)
    return Checked(checked.answers, [problem for problem in checked.problems if problem.code != "required"])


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
    """The rules that these values bring about, in someone whose record holds `held`."""
    held = held or Answers()
    context = Answers({name: value for name, value in (values | held).items() if name not in MEASURED})
    found = judge(Answers(context | {name: values[name] for name in MEASURED & values.keys()}), guideline)
    # Routine advice from the answers, such as the ADA score's, needs the screening questions.
    regardless = {rule for rule in judge(context, guideline).rules if held or RULES[rule].urgency is Urgency.ROUTINE}
    rules = tuple(rule for rule in found.rules if rule not in regardless)
    return Findings(found.path, rules, glycaemia=found.glycaemia, research=True)


def for_the_record(values: Answers, held: Answers, guideline: Guideline) -> Answers:
    """The measurements that call for care, with any age, sex, height and weight that the record lacks. Or nothing."""
    lacking = {f.name: values[f.name] for f in SCREENING.required if f.name in values and f.name not in held}

    def urgency(reading: dict[str, Value]) -> Urgency:
        return urgency_of(judge_measurements(Answers(lacking | reading), guideline, held).rules)

    kept = Answers()
    for names in READINGS:
        new, old = ({name: source[name] for name in names if name in source} for source in (values, held))
        if not new:
            continue
        if HBA1C in new and held.yes("hba1c_unreliable"):
            new[HBA1C] = replace(new[HBA1C], unreliable=True)
        now, was = urgency(new), urgency(old)
        # A value that was copied from the record is not a second test.
        if now.rank <= was.rank and all(name in old and v.says_the_same(old[name]) for name, v in new.items()):
            continue
        milder = was is not Urgency.NONE and any(v.standard < old[n].standard for n, v in new.items() if n in old)
        if now.rank >= (Urgency.TODAY if milder else Urgency.ROUTINE).rank:
            kept |= new
    return Answers(lacking | kept) if kept else kept


def no_milder(findings: Findings, before: Findings) -> Findings:
    """With each earlier reason for care that outranks them, even one whose answers no longer hold."""
    now = urgency_of(findings.rules)
    kept = (rule for rule in before.rules if RULES[rule].urgency.rank > now.rank)
    return replace(findings, rules=worst_first((*findings.rules, *kept)))
