"""A made-up clinic. Its people are drawn at random, and go through the same validator and queue as anyone."""

import random
from datetime import date, datetime, timedelta
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from predictor.actions import accounts, follow_up
from predictor.actions.assessments import Request, submit
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.follow_up import Contact, Step
from predictor.clinical.validator import validate
from predictor.models import Assessment, Clinic, Patient, User

from .made_up import MadeUpPerson

PATIENTS = 200
LONGEST_AGO = 170  # days
USUAL_OUTCOMES = {
    Step.TO_CONTACT: {Contact.BOOKED: 70, Contact.NO_ANSWER: 18, Contact.CALL_LATER: 6, Contact.DECLINED: 6},
    Step.TEST_BOOKED: {Contact.DID_NOT_ATTEND: 1},
    Step.CONFIRMATION_DUE: {Contact.BOOKED: 1},
    Step.RESULT_IN: {Contact.TOLD: 9, Contact.NO_ANSWER: 1},
    Step.PATIENT_TOLD: {Contact.REFERRED: 1},
}
# People whom a clinic would want to see handled, as changes to a random person: their age, their
# form, and what staff added. They came in over the last few hours.
STORIES: list[tuple[int, dict[str, str], dict[str, str]]] = [
    (24, {"very_unwell": "yes", "thirst_or_frequent_urination": "yes", "unintended_weight_loss": "yes"}, {}),
    (57, {"thirst_or_frequent_urination": "yes"}, {"random_glucose_mg_dl": "264", "finger_prick": "yes"}),
    (66, {"high_blood_pressure": "yes"}, {"systolic_mmhg": "186", "diastolic_mmhg": "104"}),
    (63, {"thirst_or_frequent_urination": "yes", "unintended_weight_loss": "yes"}, {}),
    (52, {"known_diabetes": "yes"}, {"hba1c_percent": "11.2", "systolic_mmhg": "148", "diastolic_mmhg": "88"}),
    (59, {"family_diabetes": "yes"}, {"hba1c_percent": "7.1", "fasting_glucose_mg_dl": "141"}),
    (31, {"sex": "female", "pregnant": "yes"}, {}),
    (15, {}, {}),
]


@transaction.atomic
def create() -> list[Visit]:
    """The clinic and its forms. Follow up each visit once the worker has scored them."""
    clinic = Clinic(
        name="Riverside Demo Clinic",
        time_zone="America/Chicago",
        emergency_number="911",
        phone="312 555 0100",
        out_of_hours_number="312 555 0101",
        opening_hours=[[day, "08:00", "18:00"] for day in range(5)],
    )
    accounts.set_up(administrator=User(username="admin"), clinic=clinic)
    nurse = accounts.add_staff(user=User(username="nurse"), clinics=[clinic], by=None)
    chance = random.Random(7)
    for age, changes, added in STORIES:
        visit = Visit(MadeUpPerson(chance, age, changes), nurse, chance.uniform(1, 6) / 24)
        if added:
            visit.at += timedelta(minutes=20)
            visit.add(added)
    people = (MadeUpPerson(chance, round(chance.triangular(19, 86, 50)), {}) for _ in range(len(STORIES), PATIENTS - 1))
    visits = [Visit(person, nurse, chance.triangular(0.3, LONGEST_AGO, 0.3)) for person in people]
    Visit(visits[0].person, nurse, 0.25, born=visits[0].born)  # One sends the form again, and so makes a duplicate.
    return visits


class Visit:
    """One person's form, and what the clinic has done since."""

    def __init__(self, person: MadeUpPerson, nurse: User, days_ago: float, born: date | None = None) -> None:
        self.person, self.nurse, self.chance, clinic = person, nurse, person.chance, nurse.own_clinics[0]
        self.at = clinic.now() - timedelta(days=days_ago)
        self.born = born or self.at.date() - timedelta(days=round(365.25 * person.age) + self.chance.randint(10, 350))
        phone = f"{self.chance.choice((312, 773, 872))} 555 01{self.chance.randint(10, 99)}"  # reserved for fiction
        self.patient = Patient(clinic=clinic, name=person.name, date_of_birth=self.born, phone=phone)
        answers = _checked(person.form, self.born, self.at)
        self.asked = Answers({name: value for name, value in answers.items() if answers.asks(SCREENING.by_name[name])})
        sending = Request(Assessment.Source.PHONE, uuid4().hex)
        submit(patient=self.patient, answers=self.asked, request=sending, at=self.at)

    def add(self, typed: dict[str, str]) -> None:
        answers = _checked(typed, self.born, self.at, self.asked)
        sending = Request(Assessment.Source.STAFF, uuid4().hex, self.nurse)
        submit(patient=self.patient, answers=answers, request=sending, at=self.at)

    @transaction.atomic
    def follow_up(self) -> None:
        """Until there is nothing to do, or it is today, or the clinic drops the thread as real ones do."""
        results = self.person.results()
        while True:
            self.patient.refresh_from_db()
            self.at += timedelta(days=self.chance.uniform(1, 9))
            if self.patient.step == Step.CLOSED or self.at > timezone.now() or self.chance.random() < 0.05:
                break
            if self.patient.step == Step.TEST_BOOKED and self.chance.random() < 0.85:
                self.add(results)
            elif self.patient.step == Step.RESULT_IN and self.patient.top_rule == "diabetes_range":
                follow_up.diagnose(patient=self.patient, by=self.nurse, at=self.at)
            else:
                outcomes, weights = zip(*USUAL_OUTCOMES[Step(self.patient.step)].items(), strict=True)
                outcome = self.chance.choices(outcomes, weights)[0]
                follow_up.record(patient=self.patient, outcome=outcome, by=self.nurse, at=self.at)
        if self.patient.alert:
            follow_up.acknowledge(patient=self.patient, seen=self.patient.assessments.count(), by=self.nurse)
        if self.chance.random() < 0.3:
            follow_up.assign(patient=self.patient, to=self.nurse, by=self.nurse)


def _checked(typed: dict[str, str], born: date, at: datetime, held: Answers | None = None) -> Answers:
    checked = validate(typed | {"date_of_birth": born.isoformat()}, today=at.date(), held=held)
    if checked.problems:
        raise ValueError(f"The demo made an impossible person: {checked.problems[0]}")
    return checked.answers
