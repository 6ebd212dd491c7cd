"""The one validator, behind every form, the API and every file."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

from .answers import Answers, Value
from .catalogue import AGE, DATE_OF_BIRTH, DIASTOLIC, HBA1C, SCREENING, SYSTOLIC, TESTS
from .fields import Field, Questionnaire
from .glycaemia import DIABETES, PREDIABETES
from .problems import Problem, Unreadable
from .reading import is_blank, read_value, roughly

FIELDS = SCREENING.by_name
WHOLE_FORM = "answers"  # the column of a problem that is about no one answer
FEMALE_ONLY = [field.name for field in SCREENING.fields if field.female_only]


@dataclass(slots=True)
class Checked:
    answers: Answers = field(default_factory=Answers)  # whatever was valid, even beside problems
    problems: list[Problem] = field(default_factory=list)
    queries: list[Problem] = field(default_factory=list)  # possible, but a form should ask once


def validate(
    typed: Mapping[str, str],
    *,
    today: date,
    held: Mapping[str, Value] | None = None,
    confirmed: Collection[str] = (),
    decimal_mark: str = "",
    questionnaire: Questionnaire = SCREENING,
) -> Checked:
    """Check `typed`, which maps columns such as `weight_lb` to text.

    `held` is what a known patient already has: it can stand in for a required answer and
    contradict a new one, but is not returned. `confirmed` names the columns whose query a
    person has answered with "yes, that is right".
    """
    checked, fields = Checked(), questionnaire.by_name
    _read_columns(questionnaire, typed, decimal_mark, checked)
    answers, name_of = checked.answers, partial(_field_name, questionnaire)
    age = questionnaire.age or FIELDS[AGE]
    if not is_blank(born := typed.get(DATE_OF_BIRTH, "")):
        _work_out_age(age, born.strip(), today, checked)
    if questionnaire.research and age.name in answers and answers[age.name].standard < 18:
        checked.problems.append(Problem(age.name if questionnaire.age else DATE_OF_BIRTH, "not_an_adult"))
    if not questionnaire.age:
        answers.pop(AGE, None)
    if "finger_prick" in answers and answers.pop("finger_prick").typed == "yes":
        # It describes these tests and no later ones, so it travels on the values themselves.
        answers.update(
            {n: replace(v, finger_prick=True) for n, v in answers.items() if fields[n].clinical_name in TESTS}
        )

    whole = Answers({**held, **answers}) if held else answers
    if HBA1C in answers and whole.yes("hba1c_unreliable"):
        answers[HBA1C] = replace(answers[HBA1C], unreliable=True)
    refused = {name_of(problem.column) for problem in checked.problems}
    checked.problems += [
        Problem(field.name, "required")
        for field in questionnaire.required
        if field.name not in whole and field.name not in refused
    ]
    if questionnaire.research and not checked.problems:
        checked.problems += _too_little(questionnaire, answers)
    for problem in list(_contradictions(whole, answers)):
        checked.problems.append(problem)
        answers.pop(name_of(problem.column), None)
    for query in list(_queries(fields, whole, answers)):
        if query.column not in confirmed:
            checked.queries.append(query)
        elif (name := name_of(query.column)) in answers:
            answers[name] = replace(answers[name], doubtful=False)
    return checked


def age_on(day: date, born: date) -> int:
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


def age_value(years: int) -> Value:
    return Value(str(years), "years", years, years)


def _field_name(questionnaire: Questionnaire, column: str) -> str:
    if column in questionnaire.columns:
        return questionnaire.columns[column][0].name
    return questionnaire.age.name if column == DATE_OF_BIRTH and questionnaire.age else column


def _about(answers: Answers, field: Field, code: str, **params: object) -> Problem:
    value = answers[field.name]
    return Problem(field.column_of(value.unit), code, {"value": value.display(field), **params})


def _read_columns(questionnaire: Questionnaire, typed: Mapping[str, str], decimal_mark: str, checked: Checked) -> None:
    answers, columns = checked.answers, questionnaire.columns
    disputed = []
    for column, text in typed.items():
        if column not in columns:
            if column != DATE_OF_BIRTH:
                checked.problems.append(Problem(column, "unknown_field"))
            continue
        if not text:
            continue
        field, unit = columns[column]
        try:
            value = read_value(field, unit, text, decimal_mark)
        except Unreadable as error:
            if rough := roughly(field, unit, text, decimal_mark):
                answers.setdefault(field.name, rough)
            checked.problems.append(Problem(column, "not_exact" if rough else error.code, error.params))
            continue
        if value is None:
            continue
        first = answers.setdefault(field.name, value)
        if first is value:
            continue
        if abs(first.standard - value.standard) > 0.02 * max(first.standard, value.standard):
            other = {"other_value": value.display(field), "other_column": column}
            checked.problems.append(_about(answers, field, "units_disagree", **other))
            disputed.append(field.name)
        else:
            answers[field.name] = min(first, value, key=partial(_precedence, field))
    for name in disputed:
        answers.pop(name, None)


def _precedence(field: Field, value: Value) -> tuple[int, int]:
    """Of two units that agree, the one in the worse range counts, and else the catalogue's first."""
    limits = [table[field.clinical_name] for table in (DIABETES, *PREDIABETES.values()) if field.clinical_name in table]
    return -sum(map(value.reaches, limits)), field.units.index(field.unit(value.unit))


def _work_out_age(field: Field, text: str, today: date, checked: Checked) -> None:
    try:
        born = date.fromisoformat(text)
    except ValueError:
        checked.problems.append(Problem(DATE_OF_BIRTH, "not_a_date", {"value": text[:40]}))
        return
    age = age_on(today, born)
    if not 0 <= age <= 120:
        code = "future_date" if born > today else "too_long_ago"
        checked.problems.append(Problem(DATE_OF_BIRTH, code, {"value": text}))
    elif abs(checked.answers.setdefault(field.name, age_value(age)).standard - age) > 1:
        checked.problems.append(_about(checked.answers, field, "age_disagrees", age=age))
        del checked.answers[field.name]
    elif min(age, checked.answers[field.name].standard) < 18:  # a year's leeway must not decide who is an adult
        checked.answers[field.name] = age_value(age)


def _too_little(questionnaire: Questionnaire, answers: Answers) -> Iterator[Problem]:
    asked, given = len(questionnaire.inputs), sum(field.name in answers for field in questionnaire.inputs)
    if given < questionnaire.fewest_answers:
        yield Problem(WHOLE_FORM, "too_few", {"given": given, "asked": asked, "needed": questionnaire.fewest_answers})


def _new_adult_body(whole: Answers, new: Answers) -> bool:
    measured = "height_cm" in new or "weight_kg" in new
    return measured and AGE in whole and not whole.child and whole.bmi is not None


def _bmi_problem(whole: Answers, code: str) -> Problem:
    return _about(whole, FIELDS["weight_kg"], code, height=whole["height_cm"].display(FIELDS["height_cm"]))


def _contradictions(whole: Answers, new: Answers) -> Iterator[Problem]:
    if _new_adult_body(whole, new) and not 10 <= (whole.bmi or 0) <= 150:
        yield _bmi_problem(whole, "impossible_bmi")
    pressures = SYSTOLIC in whole and DIASTOLIC in whole and (SYSTOLIC in new or DIASTOLIC in new)
    if pressures and whole[DIASTOLIC].standard >= whole[SYSTOLIC].standard:
        yield _about(whole, FIELDS[DIASTOLIC], "not_below_systolic", systolic=whole[SYSTOLIC].typed)
    if whole.choice("sex") == "male":
        yield from (Problem(name, "female_only") for name in FEMALE_ONLY if whole.yes(name))


def _queries(fields: Mapping[str, Field], whole: Answers, new: Answers) -> Iterator[Problem]:
    if _new_adult_body(whole, new):
        bmi = whole.bmi or 0
        if "height_cm" in new and whole["height_cm"].standard < 130:
            yield _about(whole, FIELDS["height_cm"], "unusual_height")
        elif 10 <= bmi < 15 or 60 < bmi <= 150:
            yield _bmi_problem(whole, "unusual_bmi")
    for name, value in new.items():
        if value.doubtful:
            other = next(unit for unit in fields[name].units if unit.suffix != value.unit)
            yield _about(new, fields[name], "doubtful_unit", other=other.label)
