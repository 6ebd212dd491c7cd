"""A known patient's values over time: which still hold, and what a new assessment makes of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from .answers import Answers, Value
from .catalogue import AGE, SCREENING, TESTS
from .findings import Findings, judge
from .glycaemia import DIABETES, confirmation
from .terms import Guideline, Urgency
from .urgency import OLD_RESULT, RULES, urgency_of, worst_first
from .validator import age_on, age_value


@dataclass(frozen=True)
class Review:
    answers: Answers  # everything that holds now, new or inherited
    findings: Findings
    alert: Urgency  # the worst urgency that the new values bring; inherited ones raise no new alert


class History:
    def __init__(self, entries: Iterable[Answers], now: datetime) -> None:
        """`entries` are the dated values that each assessment brought, oldest first."""
        self.now = now
        self._entries = list(entries)
        dated = [item for entry in self._entries for item in entry.items()]
        self._values = sorted(dated, key=lambda item: self._when(item[1]))

    def held(self) -> Answers:
        """The newest value of each field, where it still holds, with the age brought up to date."""
        held = Answers(
            {name: replace(value, inherited=True) for name, value in self._values if self._holds(name, value)}
        )
        if AGE in held and (years := age_on(self.now.date(), self._when(held[AGE]).date())) > 0:
            held[AGE] = replace(age_value(int(held[AGE].standard) + years), at=self.now, inherited=True)
        return held

    def review(self, new: Answers, guideline: Guideline) -> Review:
        after = History([*self._entries, new], self.now)
        answers = after.held()
        answers.update(
            {name: value for name, value in new.items() if answers.get(name) == replace(value, inherited=True)}
        )
        findings = judge(answers, guideline)
        if findings.confirmation:
            findings = replace(findings, confirmation=confirmation(answers, after._repeated_tests()))
        if after._old_high_test(answers, new):
            findings = replace(findings, rules=worst_first((*findings.rules, OLD_RESULT)))

        # A rule is old news if it applied before, and still does without any new reading.
        before = self.held()
        unchanged = Answers({
            name: value for name, value in answers.items()
            if value.inherited or name == AGE
            or (SCREENING.by_name[name].holds is None and before.choice(name) == value.typed)
        })  # fmt: skip
        old_news = set(judge(before, guideline).rules) & set(judge(unchanged, guideline).rules)
        fresh = [code for code in findings.rules if code not in old_news and RULES[code].applies]
        return Review(answers, findings, urgency_of(fresh))

    def _when(self, value: Value) -> datetime:
        return value.at or self.now

    def _holds(self, name: str, value: Value) -> bool:
        holds = SCREENING.by_name[name].holds
        return holds is None or self.now - self._when(value) <= holds

    def _repeated_tests(self) -> list[tuple[str, Value]]:
        """Tests that still hold but were repeated on a later day. One entered twice is one test."""
        by_day = {
            (name, self._when(value).astimezone(self.now.tzinfo).date()): value
            for name, value in self._values
            if name in TESTS and self._holds(name, value)
        }
        newest = dict(by_day.keys())
        return [(name, value) for (name, day), value in by_day.items() if day != newest[name]]

    def _old_high_test(self, answers: Answers, new: Answers) -> bool:
        """Whether the last test taken was at the diabetes limits and is too old to count.

        With known diabetes that is expected, so it is raised only as it arrives.
        """
        tests = [(name, value) for name, value in self._values if name in TESTS]
        return any(
            value.at == tests[-1][1].at and value.reaches(DIABETES[name]) and not self._holds(name, value)
            for name, value in tests
            if not answers.yes("known_diabetes") or new.get(name) is value
        )
