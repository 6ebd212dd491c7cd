"""A made-up clinic. Its people are drawn at random, and go through the same validator and queue as anyone."""

import math
import random
from datetime import date, datetime, timedelta

from django.db import transaction

from predictor.actions import accounts, patients
from predictor.actions.assessments import Request, submit
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.validator import validate
from predictor.models import Assessment, Clinic, Patient, User

PATIENTS = 200
# fmt: off
NAMES = {  # women's first names, men's first names, surnames
    "white": ("Anne Claire Emma Helen Ingrid Karen Lucy Nora Ruth Zoë",
              "Alan Colin David Erik Frank Ian Mark Owen Paul Tom",
              "Abbott Brennan Carter Dunn Ellis Fischer Hale Kowalski Lindqvist Moreau Novak O'Neill Price Sørensen"),
    "black": ("Abena Denise Grace Imani Joy Keisha Monique Ngozi",
              "Andre Curtis Darnell Emeka Isaiah Kwame Marcus Samuel",
              "Adeyemi Banks Boateng Coleman Freeman Gaines Mensah Okafor Robinson Wallace"),
    "hispanic": ("Ana Carmen Elena Inés Lucía María Rosa Sofía", "Andrés Carlos Diego Héctor Javier José Luis Raúl",
                 "Álvarez Castillo Delgado Flores García Herrera Muñoz Ortiz Peña Reyes Vargas"),
    "asian": ("Anita Farah Leela Meera Nisha Priya Sana", "Arjun Dev Imran Nikhil Ravi Sanjay Vikram",
              "Ahmed Bose Desai Iyer Khan Malik Nair Patel Rao Shah"),
    "other": ("Amira Dalia Layla Maya Noor Yasmin", "Amir Karim Omar Sami Tariq Yusuf",
              "Aziz Haddad Kaya Nasser Saleh"),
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
# fmt: on


@transaction.atomic
def create() -> None:
    clinic = Clinic(
        name="Riverside Demo Clinic", time_zone="America/Chicago", emergency_number="911", phone="312 555 0100"
    )
    accounts.set_up(administrator=User(username="admin"), clinic=clinic)
    nurse = accounts.add_staff(user=User(username="nurse"), clinics=[clinic], by=None)
    chance = random.Random(7)
    for number in range(PATIENTS):
        story = STORIES[number] if number < len(STORIES) else None
        hours_ago = chance.uniform(1, 6) if story else chance.uniform(6, 24 * 35)
        age, changes, added = story or (round(chance.triangular(19, 86, 50)), {}, {})
        _add(
            MadeUpPerson(chance, age, changes),
            clinic,
            nurse,
            clinic.now() - timedelta(hours=hours_ago),
            added,
            not story,
        )


def _add(
    person: "MadeUpPerson", clinic: Clinic, nurse: User, at: datetime, added: dict[str, str], may_test: bool
) -> None:
    born = at.date() - timedelta(days=round(365.25 * person.age) + person.chance.randint(10, 350))
    phone = f"{person.chance.choice((312, 773, 872))} 555 01{person.chance.randint(10, 99)}"  # reserved for fiction
    patient = Patient(clinic=clinic, name=person.name, date_of_birth=born, phone=phone)
    answers = _checked(person.form, born, at)
    asked = Answers({name: value for name, value in answers.items() if answers.asks(SCREENING.by_name[name])})
    latest = submit(patient=patient, answers=asked, request=Request(Assessment.Source.PHONE, patient.pk.hex), at=at)

    later = at + (timedelta(minutes=20) if added else timedelta(days=person.chance.uniform(2, 12)))
    wanted = latest.result.outcome.rules
    if may_test and later < clinic.now() and person.chance.random() < (0.65 if wanted else 0.1):
        added = person.results()
    if added:
        sending = Request(Assessment.Source.STAFF, patient.pk.hex, nurse)
        latest = submit(patient=patient, answers=_checked(added, born, later, asked), request=sending, at=later)
    if may_test:
        patients.acknowledge(seen=latest, by=nurse)


def _checked(typed: dict[str, str], born: date, at: datetime, held: Answers | None = None) -> Answers:
    checked = validate(typed | {"date_of_birth": born.isoformat()}, today=at.date(), held=held)
    if checked.problems:
        raise ValueError(f"The demo made an impossible person: {checked.problems[0]}")
    return checked.answers


class MadeUpPerson:
    def __init__(self, chance: random.Random, age: int, changes: dict[str, str]) -> None:
        self.chance, self.age = chance, age
        sex = changes.get("sex") or chance.choice(("female", "male"))
        ethnicity = chance.choices(list(NAMES), (42, 20, 22, 11, 5))[0]
        women, men, surnames = (names.split() for names in NAMES[ethnicity])
        self.name = f"{chance.choice(women if sex == 'female' else men)} {chance.choice(surnames)}"
        height = chance.gauss(162 if sex == "female" else 176, 6.5)
        bmi = min(max(chance.lognormvariate(math.log(21 if age < 25 else 28), 0.17), 18), 48)
        weight = bmi * (height / 100) ** 2
        # One hidden tendency ties their history and their blood results to their age and build.
        self.tendency = (age - 50) / 22 + (bmi - 28) / 8 + chance.gauss(0, 0.7)
        health = min(max(round(chance.gauss(1.7 + 0.4 * self.tendency, 0.8)), 0), 4)
        optional = {
            "waist_cm": f"{height * (0.18 + 0.0135 * bmi + chance.gauss(0, 0.02)):.0f}",
            "highest_weight_kg": f"{weight * (1 + chance.expovariate(16)):.0f}",
            "ethnicity": ethnicity,
            "smoking": chance.choices(("never", "former", "current"), (57, 26, 17))[0],
            "general_health": list(SCREENING.by_name["general_health"].choices)[health],
            "family_diabetes": self._maybe(-0.5, 0.4),
            "high_blood_pressure": self._maybe(-0.8, 0.9),
            "high_cholesterol": self._maybe(-0.9, 0.7),
            "heart_disease_or_stroke": self._maybe(-2.9, 0.8),
            "prediabetes_history": self._maybe(-2.5, 0.7),
            "gestational_diabetes": self._maybe(-2.7, 0.3) if sex == "female" else "",
            "other_reason_to_test": self._maybe(-3.5, 0),
            "active": self._maybe(0.2, -0.5),
        }
        self.form = {name: value for name, value in optional.items() if chance.random() > 0.07} | {
            "sex": sex,
            "height_cm": f"{height:.0f}",
            "weight_kg": f"{weight:.0f}",
            "very_unwell": "no",
            "known_diabetes": self._maybe(-3.1, 0.8) if not changes else "no",
            "pregnant": "no" if sex == "female" else "",
            "thirst_or_frequent_urination": self._maybe(-3.9, 0.4) if not changes else "no",
            "unintended_weight_loss": "no",
            **changes,
        }

    def _maybe(self, log_odds: float, with_tendency: float) -> str:
        return "yes" if self.chance.random() < 1 / (1 + math.exp(-log_odds - with_tendency * self.tendency)) else "no"

    def results(self) -> dict[str, str]:
        gauss = self.chance.gauss
        known = self.form["known_diabetes"] == "yes"
        diabetic = known or self._maybe(-3.0, 0.8) == "yes"
        hba1c = 6.4 + self.chance.expovariate(0.9) if diabetic else gauss(5.45 + 0.13 * self.tendency, 0.25)
        systolic = min(gauss(123 + 6 * self.tendency, 12), 174)
        results = {
            "hba1c_percent": f"{hba1c:.1f}",
            "systolic_mmhg": f"{systolic:.0f}",
            "diastolic_mmhg": f"{gauss(systolic * 0.4 + 26, 5):.0f}",
            "pulse_bpm": f"{gauss(73, 9):.0f}",
        }
        if self.chance.random() < 0.5:
            results |= {
                "fasting_glucose_mg_dl": f"{gauss(26 * hba1c - 46, 6):.0f}",
                "total_cholesterol_mg_dl": f"{gauss(195, 30):.0f}",
                "hdl_mg_dl": f"{max(gauss(53 - 3 * self.tendency, 10), 25):.0f}",
                "triglycerides_mg_dl": f"{self.chance.lognormvariate(4.8 + 0.12 * self.tendency, 0.4):.0f}",
                "creatinine_mg_dl": f"{self.chance.lognormvariate(-0.12, 0.18):.2f}",
            }
        return results
