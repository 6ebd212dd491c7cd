"""People to send. They are drawn with the `random` module, so its seed decides who."""

import csv
import io
import random
from datetime import date, timedelta
from functools import cache

from predictor.clinical.catalogue import AGE, ON_THE_PHONE
from predictor.management.made_up import NAMES, SURNAMES
from predictor.ml import nhanes
from tests.people import DATASETS, phone_form

FIRST_NAMES = " ".join(f"{women} {men}" for women, men, _ in NAMES.values()).split()


@cache
def surveyed():
    """Typed answers of the undiagnosed adults in NHANES 2013-2016."""
    subjects = [one for one in nhanes.load(DATASETS, [2013, 2015]) if one.answers.path == "screening"]
    return [{name: value.typed for name, value in one.answers.items()} for one in subjects]


def real_people(count):
    return random.choices(surveyed(), k=count)


def a_name():
    return f"{random.choice(FIRST_NAMES)} {random.choice(SURNAMES)}"


def a_birth_date(person):
    return date.today() - timedelta(days=round(365.25 * float(person[AGE])) + random.randint(2, 360))


def as_phone_form(person):
    typed = {field.stem: person[field.name] for field in ON_THE_PHONE if field.name in person.keys() - {AGE}}
    born = a_birth_date(person)
    return phone_form(name=a_name(), born_day=born.day, born_month=born.month, born_year=born.year, **typed)


def as_csv(rows, columns):
    writer = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
