"""Where a person's follow-up stands, worked out afresh from everything that has happened to them.

A step is open for as long as it has a reason, and only that reason's result or a recorded outcome takes one away.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from . import follow_up as tables
from .catalogue import FASTING, HBA1C, OGTT, SYSTOLIC
from .events import Assessed, Contacted, Event, Merged
from .follow_up import DAYS_TO_ACT, REASONS, RECALL_FORM, RECALL_REVIEW, RECALL_TEST, TO_TELL, Contact, Step
from .terms import Confirmation, Path, Urgency

ORDER = list(REASONS)


class Recall(NamedTuple):
    reason: str
    since: date
    on: date


def follow(events: Iterable[Event]) -> "Progress":
    """Each record keeps to itself until it is merged, so a call about one closes nothing on the other."""
    records: defaultdict[Hashable, Progress] = defaultdict(Progress)
    merged_into: dict[Hashable, Hashable] = {}
    for event in events:
        record = event.record
        while record in merged_into:
            record = merged_into[record]
        progress = records[record]
        progress.reach(event.day)
        match event:
            case Assessed():
                progress.assess(event)
            case Contacted():
                progress.contact(event)
            case Merged():
                progress.absorb(records[event.other])
                merged_into[event.other] = record
    return records[None]


def _from(urgency: Urgency, reason: str) -> bool:
    return REASONS[reason].urgency.rank >= urgency.rank


@dataclass
class Progress:
    reasons: dict[str, date] = field(default_factory=dict)  # each with the day on which its clock started
    latest: Assessed | None = None
    given: frozenset[str] = frozenset()  # by the latest assessment, or by that of each record just merged
    confirmation: Confirmation | None = None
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
        if self.recall and self.recall.on <= day and not self.reasons and not self.ended:
            self.reasons[self.recall.reason], self.last_contact = self.recall.on, None

    def assess(self, event: Assessed) -> None:
        self._drop(lambda reason: self._answers(event, reason))
        raised = {rule for rule in event.rules if self._is_news(event, rule)}
        if event.tested_on or event.diagnosis:
            raised.add(TO_TELL)
        self.reasons = dict.fromkeys(raised, event.day) | self.reasons
        pressing = any(_from(Urgency.SOON, rule) for rule in raised)
        if pressing or raised & {TO_TELL, "unreliable_hba1c"} or not self.reasons:
            self.told, self.result_by, self.call_on, self.last_contact = False, None, None, None
        # A late result can matter to someone who has moved or declined. Only they can show that they are alive.
        died = self.ended and self.ended.outcome is Contact.DIED
        if event.whole_form or (not died and (pressing or event.tested_on)):
            self.ended = None
        if event.tested_on or event.outcome.findings.confirmation:
            self.confirmation = event.outcome.findings.confirmation
        self._plan_recall(event)
        self.latest, self.given = event, event.rules

    def _answers(self, event: Assessed, reason: str) -> bool:
        if event.from_research or _from(Urgency.TODAY, reason):
            return False
        if reason in tables.NOT_ABOUT_SUGAR:
            return reason == "pressure_140" and event.brings(SYSTOLIC)
        if event.tested_on or event.diagnosis:
            return True
        if reason in (RECALL_FORM, tables.NOT_SCORED):
            return event.brings("weight_kg") if reason == RECALL_FORM else not event.outcome.undecided
        return reason in tables.UNTESTED and event.outcome.findings.glycaemia is not None

    def _is_news(self, event: Assessed, rule: str) -> bool:
        """A value that is only inherited does not reopen what has been dealt with."""
        if _from(Urgency.TODAY, rule):
            return REASONS[rule].urgency is event.alert or rule not in self.given
        if not self.latest or event.whole_form or event.tested_on or event.diagnosis:
            return True
        if rule in (*tables.AT_RISK, tables.NOT_SCORED) and self.recall and self.recall.reason == RECALL_TEST:
            return False  # their test no longer holds, but its recall stands
        return rule not in self.given or REASONS[rule].urgency is event.alert

    def _plan_recall(self, event: Assessed) -> None:
        months = tables.recall_months(event.answers, event.outcome)
        standing = self.recall.reason if self.recall else ""
        if event.answers.path is Path.KNOWN_DIABETES:
            reason, since = RECALL_REVIEW, event.measured_on(HBA1C)
            afresh = standing != reason or event.tested_on or event.diagnosis
        elif event.outcome.findings.glycaemia:
            reason, since, afresh = RECALL_TEST, event.measured_on(HBA1C, FASTING, OGTT), True
        else:
            reason, since = RECALL_FORM, None
            afresh = standing != RECALL_TEST and (standing != reason or event.brings("weight_kg"))
            if standing and event.answers.path is Path.PREGNANT:
                months = 12  # a pregnancy puts a recall off, and does not cancel it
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
                self.ended, self.result_by = None, on + timedelta(tables.DAYS_FOR_A_RESULT)
                self.reasons.setdefault(tables.TEST_ASKED_FOR, day)
            case Contact.NO_ANSWER | Contact.CALL_LATER:
                self.call_on = on
                if outcome is Contact.CALL_LATER:
                    self.reasons = self.reasons or {tables.REOPENED: day}
            case Contact.DID_NOT_ATTEND:
                self.result_by = None
            case Contact.TOLD:
                self._tell(day)
            case Contact.REFERRED:
                if self.urgency.rank < Urgency.SOON.rank:
                    self._drop(lambda reason: reason != "pressure_140" and not (self.result_by and reason != TO_TELL))
            case Contact.NO_FURTHER_ACTION:
                self.reasons = {}
            case Contact.REOPENED:
                self.ended, self.reasons = None, self.reasons or {tables.REOPENED: day}
            case _:
                self.ended, self.result_by = event, None
        if not self.reasons:
            self._close(day)

    def _tell(self, day: date) -> None:
        known = self.latest is not None and self.latest.answers.path is Path.KNOWN_DIABETES
        stay = tables.NEEDS_A_TEST | tables.NEEDS_A_DECISION | set(tables.RECALLS)
        if known or TO_TELL in self.reasons:
            stay.remove(tables.SYMPTOM)
        self._drop(lambda reason: reason not in stay)
        self.told = True

    def _close(self, day: date) -> None:
        """Nobody who can be screened or reviewed is closed without a day to come back."""
        self.result_by = self.call_on = None
        if self.latest and not (self.recall and self.recall.on > day):
            path = self.latest.answers.path
            if path is Path.KNOWN_DIABETES:
                self.recall = Recall(RECALL_REVIEW, day, day + relativedelta(months=6))
            else:
                reason = self.recall.reason if self.recall else RECALL_TEST if path is Path.SCREENING else RECALL_FORM
                self.recall = None if path is Path.UNDER_18 else Recall(reason, day, day + relativedelta(months=12))

    def absorb(self, other: "Progress") -> None:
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
        self.given |= other.given
        self.ended, self.last_contact = ended, self.last_contact or other.last_contact
        for reason, day in other.reasons.items():
            self.reasons[reason] = min(day, self.reasons.get(reason, day))

    def _can_end(self, ending: Contacted) -> bool:
        nothing_pressing = ending.outcome is Contact.DIED or self.urgency.rank < Urgency.SOON.rank
        return bool(self.ended) or (nothing_pressing and (not self.latest or self.latest.at < ending.at))

    def _drop(self, answered: Callable[[str], bool]) -> None:
        self.reasons = {reason: day for reason, day in self.reasons.items() if not answered(reason)}
