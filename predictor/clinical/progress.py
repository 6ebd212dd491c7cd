"""Where a person's follow-up stands, worked out afresh from everything that has happened to them.

A step is open for as long as it has a reason, and only that reason's result or a recorded outcome takes one away.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Set
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from . import follow_up as tables
from .catalogue import FASTING, HBA1C, OGTT, SYMPTOMS, SYSTOLIC
from .events import Assessed, Contacted, Event, Merged, Revised
from .follow_up import DAYS_TO_ACT, REASONS, RECALL_FORM, RECALL_REVIEW, RECALL_TEST, TO_TELL, Contact, Step
from .terms import Confirmation, Path, Urgency
from .urgency import OLD_RESULT

ORDER = list(REASONS)


class Recall(NamedTuple):
    reason: str
    since: date
    on: date


def follow(events: Iterable[Event], record: Hashable = None) -> Progress:
    """Each record keeps to itself until it is merged, so a call about one closes nothing on the other."""
    records: defaultdict[Hashable, Progress] = defaultdict(Progress)
    merged_into: dict[Hashable, Hashable] = {}

    def holding(one: Hashable) -> Progress:
        return holding(merged_into[one]) if one in merged_into else records[one]

    for event in events:
        progress = holding(event.record)
        progress.reach(event.day)
        match event:
            case Assessed():
                progress.assess(event)
            case Contacted():
                progress.contact(event)
            case Revised():
                progress.open(event.reasons - progress.reasons.keys(), event.day)
            case Merged():
                progress.absorb(records[event.other])
                merged_into[event.other] = event.record
    return holding(record)


def _from(urgency: Urgency, reason: str) -> bool:
    return REASONS[reason].urgency.rank >= urgency.rank


@dataclass
class Progress:
    reasons: dict[str, date] = field(default_factory=dict)  # each with the day on which its clock started
    latest: Assessed | None = None
    given: frozenset[str] = frozenset()  # by the latest assessment, or by that of each record just merged
    confirmation: Confirmation | None = None
    diagnosed: bool = False
    symptom_tested: bool = False
    told: bool = False
    result_by: date | None = None  # while a test is booked
    call_on: date | None = None
    last_contact: Contact | None = None
    recall: Recall | None = None
    ended: Contacted | None = None

    @property
    def reason(self) -> str:
        """The worst that is open, or else what the recall will be for."""
        return min(self.reasons, key=ORDER.index, default=self.recall.reason if self.recall else "")

    @property
    def urgency(self) -> Urgency:
        return REASONS[self.reason].urgency if self.reasons and not self.ended else Urgency.NONE

    @property
    def unconfirmed(self) -> bool:
        return tables.DIABETES_RANGE in self.reasons and self.confirmation is Confirmation.NEEDED

    @property
    def needs_a_test(self) -> bool:
        """And has none booked. It is true of a recall for a test before that comes due."""
        wanted = self.unconfirmed or not tables.NEEDS_A_TEST.isdisjoint(self.reasons or [self.reason])
        return wanted and not self.result_by and not self.ended

    @property
    def step(self) -> Step:
        if self.ended or not self.reasons:
            return Step.CLOSED
        if self.result_by and not self._urgent:
            return Step.TEST_BOOKED
        if self.unconfirmed:
            return Step.CONFIRMATION_DUE
        if TO_TELL in self.reasons:
            return Step.RESULT_IN
        return Step.PATIENT_TOLD if self.told and self.reasons.keys() <= tables.NEEDS_A_DECISION else Step.TO_CONTACT

    @property
    def dates(self) -> tuple[date, date | None]:
        """The day from which there is something to do, and the day after which it is overdue."""
        if self.step is Step.CLOSED:
            if self.ended or not self.recall:
                return date.max, None
            return self.recall.on, self.recall.on + timedelta(DAYS_TO_ACT[Urgency.ROUTINE])
        clocks = self.reasons if len(self.reasons) == 1 else self.reasons.keys() - {TO_TELL}
        due = min(self.reasons[reason] + timedelta(DAYS_TO_ACT[REASONS[reason].urgency]) for reason in clocks)
        if self._urgent:
            return date.min, due
        if self.result_by:
            return max(self.result_by + timedelta(1), self.call_on or date.min), self.result_by
        agreed = self.call_on if self.last_contact is Contact.CALL_LATER else None
        return self.call_on or date.min, max(due, agreed or due)

    @property
    def _urgent(self) -> bool:
        return self.urgency.rank >= Urgency.TODAY.rank

    def reach(self, day: date) -> None:
        if self.recall and self.recall.on <= day and not self.ended and self.recall.reason not in self.reasons:
            self.last_contact = self.last_contact if self.reasons else None
            self.reasons[self.recall.reason] = self.recall.on

    def open(self, news: Set[str], day: date) -> None:
        """Something pressing cannot wait for a booking or a call, and matters to someone who has moved or declined."""
        self.reasons = dict.fromkeys(news, day) | self.reasons
        pressing = any(_from(Urgency.SOON, reason) for reason in news)
        if pressing or TO_TELL in news:
            self.told, self.call_on, self.last_contact = False, None, None
            died = self.ended and self.ended.outcome is Contact.DIED
            self.ended = self.ended if died and not any(_from(Urgency.TODAY, reason) for reason in news) else None
        if pressing or "unreliable_hba1c" in news:
            self.result_by = None

    def assess(self, event: Assessed) -> None:
        self.diagnosed |= event.diagnosis
        # A clinic's list is full of normal results that were passed on long ago.
        nothing_to_tell = event.imported and not self.reasons and not event.rules
        self._weigh_symptom(event)
        self._drop(lambda reason: self._answers(event, reason))
        news = {rule for rule in event.rules if self._is_news(event, rule)}
        news -= {rule for rule in self.reasons if REASONS[rule].urgency is not event.alert}
        if (event.tested_on or event.diagnosis) and not nothing_to_tell:
            news.add(TO_TELL)
            if self.symptom_tested or tables.SYMPTOM not in self.reasons:
                self.result_by = None
        self.open(news, event.day)
        if event.by_patient or (event.whole_form and self.ended and self.ended.outcome is not Contact.DIED):
            self.ended = None
        if event.tested_on or event.outcome.findings.confirmation:
            self.confirmation = event.outcome.findings.confirmation
        self.latest, self.given = event, event.rules
        self._plan_recall(event)
        if not self.reasons:
            self._close(event.day)

    def _weigh_symptom(self, event: Assessed) -> None:
        """A test from before the symptom was reported says nothing about it."""
        present = [name for name in SYMPTOMS if event.answers.yes(name)]
        reported = event.measured_on(*present) or self.reasons.get(tables.SYMPTOM)
        if event.diagnosis or (reported and event.tested_on and event.tested_on >= reported):
            self.symptom_tested = True
        elif any(map(event.brings, present)):
            self.symptom_tested = False

    def _answers(self, event: Assessed, reason: str) -> bool:
        tested = bool(event.tested_on or event.diagnosis)
        if event.from_research or _from(Urgency.TODAY, reason):
            return False
        if reason in tables.NOT_ABOUT_SUGAR:
            return reason == "pressure_140" and event.brings(SYSTOLIC)
        if reason == tables.SYMPTOM:
            return tested and self.symptom_tested
        if tested or (self.diagnosed and reason in tables.SETTLED_BY_DIAGNOSIS):
            return True
        if reason == OLD_RESULT and event.answers.path is Path.SCREENING:
            return OLD_RESULT not in event.rules  # a later test has come to light, though that is old too
        if event.answers.path is Path.KNOWN_DIABETES and reason in tables.SCREENING_ONLY:
            return True  # a review takes its place
        if reason in (RECALL_FORM, tables.NOT_SCORED):
            return event.whole_form if reason == RECALL_FORM else not event.outcome.undecided
        return reason in tables.UNTESTED and event.outcome.findings.glycaemia is not None

    def _is_news(self, event: Assessed, rule: str) -> bool:
        """A value that is only inherited does not reopen what has been dealt with."""
        new = rule not in self.given or REASONS[rule].urgency is event.alert
        if _from(Urgency.TODAY, rule):
            return new
        if event.tested_on or event.diagnosis:
            return True
        if event.whole_form:  # its result page has told them to book
            return rule not in self.given or rule not in tables.NEEDS_A_DECISION
        lapsed = rule in (*tables.AT_RISK, tables.NOT_SCORED) and self.recall and self.recall.reason == RECALL_TEST
        return new and not lapsed  # a test that no longer holds keeps its recall

    def _plan_recall(self, event: Assessed) -> None:
        months = tables.recall_months(event.answers, event.outcome)
        standing = self.recall.reason if self.recall else ""
        if event.answers.path is Path.KNOWN_DIABETES:
            reason, since = RECALL_REVIEW, event.measured_on(HBA1C)
            afresh = standing != reason or event.tested_on or event.diagnosis
        elif event.outcome.findings.glycaemia:
            reason, since, afresh = RECALL_TEST, event.measured_on(HBA1C, FASTING, OGTT), True
            months = months or tables.USUAL_RECALL_MONTHS
        elif self.recall and standing == RECALL_TEST:  # that test no longer holds, and can only be brought forward
            reason, since, months = RECALL_TEST, self.recall.since, tables.USUAL_RECALL_MONTHS
            afresh = tables.had_high_sugar(event.answers)
        else:
            reason, since, afresh = RECALL_FORM, None, standing != RECALL_FORM or event.whole_form
        if afresh:
            since = since or event.day
            self.recall = Recall(reason, since, since + relativedelta(months=months)) if months else None

    def contact(self, event: Contacted) -> None:
        outcome, day = event.outcome, event.day
        soon, routine = tables.USUAL_DAYS.get(outcome, (0, 0))
        on = event.on or day + timedelta(soon if self.urgency.rank >= Urgency.SOON.rank else routine)
        self.last_contact, self.call_on = outcome, None
        if outcome in tables.SETTLING:
            self._drop(lambda reason: _from(Urgency.TODAY, reason))
        match outcome:
            case Contact.BOOKED | Contact.TESTED_ELSEWHERE:
                self.result_by = on + timedelta(tables.DAYS_FOR_A_RESULT)
                self.reasons.setdefault(tables.TEST_ASKED_FOR, day)
            case Contact.NO_ANSWER | Contact.CALL_LATER:
                self.call_on = on
                if outcome is Contact.CALL_LATER:
                    self.reasons = self.reasons or {tables.REOPENED: day}
            case Contact.DID_NOT_ATTEND:
                self.result_by = None
            case Contact.TOLD:
                self._tell()
            case Contact.REFERRED:
                if self.urgency.rank < Urgency.SOON.rank:
                    stay = self.reasons.keys() - {TO_TELL} if self.result_by else {"pressure_140", *tables.RECALLS}
                    self._drop(lambda reason: reason not in stay)
            case Contact.NO_FURTHER_ACTION:
                self.reasons = {}
            case Contact.REOPENED:
                self.ended, self.reasons = None, self.reasons or {tables.REOPENED: day}
            case _:
                self.ended, self.result_by = event, None
        if not self.reasons:
            self._close(day)

    def _tell(self) -> None:
        known = self.latest is not None and self.latest.answers.path is Path.KNOWN_DIABETES
        stay = tables.NEEDS_A_TEST | tables.NEEDS_A_DECISION | set(tables.RECALLS)
        if known or self.symptom_tested:
            stay.remove(tables.SYMPTOM)
        self._drop(lambda reason: reason not in stay)
        self.told = True

    def _close(self, day: date) -> None:
        """No adult is closed without a day to come back."""
        self.result_by = self.call_on = None
        if self.recall and self.recall.on > day:
            return
        if not self.latest or self.latest.answers.child:
            self.recall = None
            return
        path = self.latest.answers.path
        usual = {Path.KNOWN_DIABETES: RECALL_REVIEW, Path.PREGNANT: RECALL_FORM}.get(path, RECALL_TEST)
        months = 6 if path is Path.KNOWN_DIABETES else tables.USUAL_RECALL_MONTHS
        self.recall = Recall(self.recall.reason if self.recall else usual, day, day + relativedelta(months=months))

    def absorb(self, other: Progress) -> None:
        both = (self, other)
        lasting = (one.ended for one, rest in (both, both[::-1]) if one.ended and rest._can_end(one.ended))
        ended = max(lasting, key=lambda event: event.outcome is Contact.DIED, default=None)
        # A booking, a promised call or a talk covers the other record only if nothing pressing is open there.
        calm = [one for one, rest in (both, both[::-1]) if rest.urgency.rank < Urgency.SOON.rank]
        untold = any(TO_TELL in one.reasons and not one.result_by for one in both)
        self.result_by = next((one.result_by for one in calm if one.result_by and not untold), None)
        self.call_on = next((one.call_on for one in calm if one.call_on), None)
        self.told = all(one.told or not one.reasons for one in both)
        self.confirmation = Confirmation.NEEDED if other.unconfirmed else self.confirmation or other.confirmation
        recalls = (one.recall for one in both if one.recall)
        self.recall = max(recalls, key=lambda recall: (recall.reason != RECALL_FORM, recall.since), default=None)
        self.latest = max((one.latest for one in both if one.latest), key=lambda event: event.at, default=None)
        self.symptom_tested = all(one.symptom_tested or tables.SYMPTOM not in one.reasons for one in both)
        self.given, self.diagnosed = self.given | other.given, self.diagnosed or other.diagnosed
        self.ended, self.last_contact = ended, self.last_contact or other.last_contact
        for reason, day in other.reasons.items():
            self.reasons[reason] = min(day, self.reasons.get(reason, day))

    def _can_end(self, ending: Contacted) -> bool:
        nothing_pressing = ending.outcome is Contact.DIED or self.urgency.rank < Urgency.SOON.rank
        return bool(self.ended) or (nothing_pressing and (not self.latest or self.latest.at < ending.at))

    def _drop(self, answered: Callable[[str], bool]) -> None:
        self.reasons = {reason: day for reason, day in self.reasons.items() if not answered(reason)}
