"""The American Diabetes Association's risk test. An unanswered question scores nothing."""

from .answers import Answers
from .catalogue import AGE

TEST_FROM = 5
ONE_POINT_EACH = (
    ("sex", "male"),
    ("gestational_diabetes", "yes"),
    ("family_diabetes", "yes"),
    ("high_blood_pressure", "yes"),
    ("active", "no"),
)


def overweight_from(answers: Answers) -> int:
    return 23 if answers.choice("ethnicity") == "asian" else 25


def ada_score(answers: Answers) -> int:
    age, bmi = answers.number(AGE) or 0, answers.bmi or 0
    return (
        sum(age >= limit for limit in (40, 50, 60))
        + sum(bmi >= limit for limit in (overweight_from(answers), 30, 40))
        + sum(answers.choice(name) == choice for name, choice in ONE_POINT_EACH)
    )
