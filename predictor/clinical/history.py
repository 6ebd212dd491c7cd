"""A known patient's values over time: which still hold, and what a new assessment makes of them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from .answers import Answers, Value
from .catalogue import AGE, RANDOM, TESTS
from .findings import Findings, judge
from .glycaemia import DIABETES, PREDIABETES, confirmation
from .terms import Guideline, Urgency
from .urgency import HBA1C_10, OLD_RESULT, urgency_of, worst_first
from .validator import FIELDS, age_on, age_value


@dataclass(frozen=True)
class Review:
    answers: Answers  # everything that holds now, new or inherited
    findings: Findings
    alert: Urgency  # the worst urgency that the new values bring; inherited ones raise no new alert


class History:
    def __init__(self, entries: Iterable[Answers], now: datetime, diagnosed: bool = False) -> None:
        """`entries` are the dated values that each assessment brought, oldest first.

        Once a clinician has `diagnosed` someone, no answer says otherwise.
        """
        self.now, self._diagnosed = now, diagnosed
        self.entries = list(entries)
        dated = [item for entry in self.entries for item in entry.items()]
        dated = [(n, v) for n, v in dated if not (diagnosed and n == "known_diabetes" and v.typed == "no")]
        self._values = sorted(dated, key=lambda item: self._when(item[1]))
        self._tests = [(name, value) for name, value in self._values if name in TESTS]

    def held(self) -> Answers:
        """The newest value of each field, where it still holds, with the age brought up to date."""
        held = Answers({name: v.dated(v.at, inherited=True) for name, v in self._values if self._holds(name, v)})
        if AGE in held and (years := age_on(self.now.date(), self._when(held[AGE]).date())) > 0:
            held[AGE] = replace(age_value(int(held[AGE].standard) + years), at=self.now, inherited=True)
        return held

    def review(self, new: Answers, guideline: Guideline) -> Review:
        after = History([*self.entries, new], self.now, self._diagnosed)
        answers = after.held()
        answers.update({name: v for name, v in new.items() if answers.get(name) == v.dated(v.at, inherited=True)})
        findings = replace(judge(answers, guideline), raised_before=after._ever_raised(answers, guideline))
        alert = urgency_of(set(findings.rules) - self._old_news(answers, guideline))
        if findings.confirmation:
            findings = replace(findings, confirmation=confirmation(answers, after._repeated_tests()))
        elif after._unanswered_high_test(answers, new):
            findings = replace(findings, rules=worst_first((*findings.rules, OLD_RESULT)))
        return Review(answers, findings, alert)

    def _old_news(self, answers: Answers, guideline: Guideline) -> set[str]:
        """The rules that applied before, less any that a new value meets with no help from an old reading."""

        def rules(values: dict[str, Value], leave_out: Collection[str] = ()) -> set[str]:
            return set(judge(Answers({n: v for n, v in values.items() if n not in leave_out}), guideline).rules)

        if not self.entries:
            return set()
        before = self.held()
        unchanged = {
            name: value
            for name, value in answers.items()
            if value.inherited or name == AGE or (not FIELDS[name].holds and before.choice(name) == value.typed)
        }
        old_readings = [name for name, value in unchanged.items() if value.unit and FIELDS[name].holds]
        met_afresh = rules(answers, old_readings) - rules(unchanged, old_readings)
        return (rules(before) & rules(unchanged)) - met_afresh

    def _when(self, value: Value) -> datetime:
        return value.at or self.now

    def _holds(self, name: str, value: Value) -> bool:
        holds = FIELDS[name].holds
        return holds is None or self.now - self._when(value) <= holds

    def _repeated_tests(self) -> list[tuple[str, Value]]:
        """Tests that still hold but have been replaced. One entered twice on a day is one test."""
        distinct, newest = {}, {}
        for name, value in self._tests:
            if self._holds(name, value):
                newest[name] = (name, self._when(value).astimezone(self.now.tzinfo).date(), value.finger_prick)
                distinct[newest[name]] = (name, value)
        return [test for key, test in distinct.items() if key not in newest.values()]

    def _ever_raised(self, answers: Answers, guideline: Guideline) -> bool:
        return any(
            name != RANDOM and answers.trusts(name, value) and value.reaches(PREDIABETES[guideline][name])
            for name, value in self._tests
        )

    def _unanswered_high_test(self, answers: Answers, new: Answers) -> bool:
        """Whether a test at the diabetes limits no longer counts, with no fit test after it.

        With known diabetes that is expected, so it is raised only as it arrives.
        """
        for position, (name, high) in enumerate(self._tests):
            later = self._tests[position + 1 :]
            counts = self._holds(name, high) and all(other != name for other, _ in later)
            worrying = high.reaches(HBA1C_10 if high.unreliable else DIABETES[name])
            # A random glucose cannot answer another kind of test, nor a finger-prick a laboratory's.
            answered = any(
                answers.trusts(other, test) and (high.finger_prick or name == RANDOM or not test.finger_prick)
                for other, test in later
                if other == name or (other != RANDOM and test.at != high.at)
            )
            arriving = new.get(name) is high
            if worrying and not counts and not answered and (arriving or not answers.yes("known_diabetes")):
                return True
        return False
