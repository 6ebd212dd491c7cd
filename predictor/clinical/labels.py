"""What one patient's record can teach a model: each blood test, with the answers that were given before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from .answers import Answers, Value
from .catalogue import AGE, FASTING, HBA1C, OGTT, QUARTER, RANDOM, SCREENING
from .glycaemia import DIABETES, worst_range
from .terms import Glycaemia, Guideline, Path
from .validator import age_on, age_value

LABELLING = (HBA1C, FASTING)
NEVER_INPUTS = {*LABELLING, OGTT, "hba1c_unreliable"}
# They do not follow from a result, so the first form may supply them to a test that is dated before it.
# Whoever first came with a diagnosis or a pregnancy was not being screened then either.
FROM_THE_FIRST_FORM = ("sex", AGE, "height_cm", "ethnicity", "known_diabetes", "pregnant")


class Visit(NamedTuple):
    """An assessment that stands."""

    at: datetime
    brought: Answers
    diagnosis: bool = False
    from_research: bool = False  # only worrying values are copied from a research form, so its tests label nobody


class Test(NamedTuple):
    at: datetime
    visit: int
    name: str
    value: Value


@dataclass(frozen=True)
class Row:
    answers: Answers  # with the tests that label it
    entered: datetime
    is_first: bool  # a later test is ordered by someone who knows the earlier one, so it stands for nobody else
    screened_at: int  # the visit whose result staff had when they ordered it, or else the one that brought it
    foreseen: bool  # that visit's answers came no later than the test


@dataclass(frozen=True)
class Lesson:
    screened: Answers  # before the first test, or else at the latest screening
    screened_at: int
    rows: list[Row]

    @property
    def first(self) -> Row | None:
        return self.rows[0] if self.rows and self.rows[0].is_first else None


def label(answers: Answers) -> Glycaemia | None:
    """By the ADA's limits whichever a clinic uses, since one model serves every clinic."""
    return worst_range(answers, LABELLING, Guideline.ADA)


def lesson(visits: Sequence[Visit]) -> Lesson | None:
    """`visits` are oldest first. None for someone who was never screened."""
    rows = list(_rows(visits))
    if rows and rows[0].is_first:
        return Lesson(rows[0].answers, rows[0].screened_at, rows)
    for place in reversed(range(len(visits))):
        if _is_screened(answers := _known_by(visits[: place + 1], visits[place].at), visits, visits[place].at):
            return Lesson(answers, place, rows)
    return Lesson(rows[0].answers, rows[0].screened_at, rows) if rows else None


def _rows(visits: Sequence[Visit]) -> Iterator[Row]:
    """Tests within 90 days of the one that opens an occasion belong to it, and the first of each kind counts."""
    usable, others = [], []
    for test in _tests(visits):
        answers = _before(test, visits)
        if _is_screened(answers, visits, test.at) and not visits[test.visit].from_research:
            usable.append((test, answers))
        else:
            others.append(test)
    is_first = True
    while usable:
        opening, answers = usable[0]
        tests = [test for test, _ in usable if test.at - opening.at <= QUARTER]
        answers.update({test.name: test.value for test in reversed(tests)})
        confirms = any(one[:2] < opening[:2] and one.value.reaches(DIABETES[one.name]) for one in others)
        place = max((n for n in range(opening.visit) if visits[n].at <= opening.at), default=opening.visit)
        yield Row(answers, visits[opening.visit].at, is_first and not confirms, place, visits[place].at <= opening.at)
        if label(answers) is Glycaemia.DIABETES:
            return  # what follows confirms it, or watches it
        usable, is_first = usable[len(tests) :], False


def _tests(visits: Sequence[Visit]) -> list[Test]:
    """Those that can be trusted, in order of date."""
    latest = Answers({name: value for visit in visits for name, value in visit.brought.items()})
    tests = [
        Test(value.at or visit.at, place, name, value)
        for place, visit in enumerate(visits)
        for name in LABELLING
        if (value := visit.brought.get(name)) and latest.trusts(name, value)
    ]
    return sorted(tests, key=lambda one: one[:2])


def _before(test: Test, visits: Sequence[Visit]) -> Answers:
    """Whoever adds a result to a record knows it, so only the measurements beside it count.

    A first form that comes with a result has no other answers to offer, and they are taken to have come before it.
    """
    *earlier, own = visits[: test.visit + 1]
    added = any(visit.at <= test.at and "sex" in visit.brought for visit in earlier)
    beside = Answers({name: value for name, value in own.brought.items() if value.unit or not added})
    if added or FASTING in beside:
        beside.pop(RANDOM, None)  # it may be the same blood
    return _known_by([*earlier, own._replace(brought=beside)], test.at)


def _known_by(visits: Sequence[Visit], moment: datetime) -> Answers:
    """A symptom or a reading that led to a test still counts when the test is done, up to 90 days on."""
    known = Answers({name: visits[0].brought[name] for name in FROM_THE_FIRST_FORM if name in visits[0].brought})
    dated = [(value.at or visit.at, name, value) for visit in visits for name, value in visit.brought.items()]
    for at, name, value in sorted(dated, key=lambda one: one[0]):
        if at <= moment and name not in NEVER_INPUTS:
            holds = SCREENING.by_name[name].holds
            if holds is None or moment - at <= max(holds, QUARTER):
                known[name] = value
    if (age := known.get(AGE)) and age.at and age.at != moment:
        first, last = sorted((age.at.date(), moment.date()))
        years = age_on(last, first) * (1 if moment > age.at else -1)
        known[AGE] = replace(age_value(max(int(age.standard) + years, 0)), at=moment)
    return known


def _is_screened(answers: Answers, visits: Sequence[Visit], moment: datetime) -> bool:
    diagnosed = any(visit.diagnosis and visit.at <= moment for visit in visits)
    return answers.enough_to_screen and answers.path is Path.SCREENING and not diagnosed
