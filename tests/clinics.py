"""Simulated clinics, whose truth is known. The benchmarks use them too."""

import csv
import io
import random
import uuid
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

import numpy as np
from scipy.special import expit, logit

from predictor.clinical import sampling
from predictor.clinical.answers import Answers
from predictor.clinical.findings import judge
from predictor.clinical.outcome import Outcome, Prediction, band_of
from predictor.management.made_up import MadeUpPerson
from predictor.ml.adapting import OwnData
from predictor.ml.cohort import Subject
from predictor.ml.table import tabulate
from predictor.ml.training import shipped
from tests.people import answers

TESTED = (0.1, 0.3, 0.6, 0.9, 0.95)  # by stratum
SYMPTOMS_ADD = 1.3  # to the log-odds. No model reads them, and they get people tested


@dataclass
class Person:
    form: Answers
    chance: float  # the shipped model's
    has_diabetes: bool
    tests: Answers | None

    @property
    def stratum(self):
        return sampling.stratum(self.form, band_of(self.chance))


@cache
def made_up_forms(people=9000):
    chance = random.Random(0)
    forms = []
    while len(forms) < people:
        person = MadeUpPerson(chance, round(chance.triangular(19, 86, 55)), {})
        forms.append(answers(person.form, age_years=person.age, known_diabetes="no"))
    return forms


@cache
def _chances_of_made_up_forms():
    return _chances(made_up_forms())


def _chances(forms):
    return shipped().risk.predict_proba(tabulate(forms)).tolist()


def simulate(tested=1500, odds=2.0, seed=0, rates=TESTED, extra=lambda form: 0, both_tests=False, forms=None):
    """People come until enough are tested. Each has `odds` times the shipped model's odds, and `extra` log-odds."""
    forms, predicted = (forms, _chances(forms)) if forms else (made_up_forms(), _chances_of_made_up_forms())
    chance, people = random.Random(seed), []
    for row in chance.sample(range(len(forms)), len(forms)):
        form, (diabetes, prediabetes) = forms[row], predicted[row]
        truth = expit(logit(diabetes) + np.log(odds) + SYMPTOMS_ADD * bool(form.symptoms) + extra(form))
        people.append(person := Person(form, diabetes, chance.random() < truth, None))
        if chance.random() < rates[person.stratum]:
            raised = chance.random() < prediabetes / (1 - diabetes)
            usual = chance.uniform(5.7, 6.4) if raised else chance.uniform(4.8, 5.6)
            hba1c = round(6.5 + min(chance.expovariate(1.1), 7) if person.has_diabetes else usual, 1)
            typed = {"fasting_glucose_mg_dl": round(28 * hba1c - 58)} if both_tests else {}
            whole = answers(hba1c_percent=hba1c, **typed)
            person.tests = Answers({name: whole[name] for name in ("hba1c_percent", *typed)})
            if not (tested := tested - 1):
                return people
    raise ValueError("too few forms")


def shuffled(people):
    tested = [person for person in people if person.tests]
    for person, tests in zip(tested, random.Random(1).sample([one.tests for one in tested], len(tested)), strict=True):
        person.tests = tests
    return people


def observed_over_expected(model, people):
    expected = model.risk.predict_proba(tabulate([person.form for person in people]))[:, 0].sum()
    return sum(person.has_diabetes for person in people) / expected


def as_own_data(people):
    tested = [person for person in people if person.tests]
    weights = sampling.weights(*(Counter(person.stratum for person in some) for some in (people, tested)))
    subjects = [Subject(Answers(person.form | person.tests), weight=weights[person.stratum]) for person in tested]
    return OwnData("a simulated clinic", subjects, [person.form for person in people])


def as_csv(people):
    rows = [{name: value.typed for name, value in (one.form | one.tests).items()} for one in people if one.tests]
    writer = csv.DictWriter(text := io.StringIO(), sorted({name for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def store(people, days_ago=30):
    """Each person's form, and any test a week later, in the first clinic. `submit` would take minutes."""
    from predictor.actions import patients
    from predictor.actions.assessments import dated
    from predictor.clinical.catalogue import SCREENING
    from predictor.models import Assessment, Clinic, Patient, Result, TrainedModel

    clinic, model = (
        Clinic.objects.earliest("created_at"),
        TrainedModel.objects.get(questionnaire="screening", shipped=True),
    )
    rows, start = {Patient: [], Assessment: [], Result: []}, clinic.now() - timedelta(days=days_ago)
    for number, person in enumerate(people):
        patient, held, standing = Patient(clinic=clinic, name=f"Person {number}", moved_at=start), Answers(), []
        for visit, brought in enumerate(filter(None, (person.form, person.tests))):
            entered = dated(SCREENING, brought, None, at := start + timedelta(days=7 * visit))
            held = Answers(held | entered)
            one = Assessment(
                patient=patient, number=visit + 1, created_at=at, questionnaire="screening", source="api",
                entered=entered.to_json(), held=held.to_json(), alert_rank=0, request_key=uuid.uuid4().hex,
            )  # fmt: skip
            numbers = Outcome(judge(held), Prediction(round(person.chance, 5))).to_json()
            rows[Result].append(Result(assessment=one, numbers=numbers, status="done", model=model))
            standing.append(one)
        patients._set_result(patient, standing[-1])
        patients._set_lesson(patient, standing)
        rows[Patient].append(patient)
        rows[Assessment] += standing
    for table, some in rows.items():
        table.objects.bulk_create(some, batch_size=2000)
