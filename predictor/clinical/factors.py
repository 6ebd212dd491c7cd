"""The factors that an explanation speaks of, in plain words."""

from typing import NamedTuple

from .answers import Answers
from .catalogue import SCREENING, YES_NO
from .fields import Questionnaire
from .text import Translate, _

SMALLEST_CHANCE = 0.005  # below this, a chance is only "fewer than 1 in 100"


class Wording(NamedTuple):
    label: str
    if_yes: str = ""  # These two serve when all that is known of the factor is yes or no.
    if_no: str = ""


# fmt: off
WORDING = {
    "age": Wording(_("Age")),
    "body_size": Wording(_("Weight and body shape")),
    "ethnicity": Wording(_("Background")),
    "family": Wording(_("Family"), _("Diabetes in close family"), _("No diabetes in close family")),
    "activity": Wording(_("Exercise"), _("Exercise in a usual week"), _("No exercise in a usual week")),
    "smoking": Wording(_("Smoking")),
    "general_health": Wording(_("General health")),
    "heart_disease": Wording(_("Heart"), _("Heart disease or a stroke"), _("No heart disease or stroke")),
    "earlier_high_sugar": Wording(_("Blood sugar in the past"),
                                  _("High blood sugar in the past"), _("No high blood sugar in the past")),
    "blood_pressure": Wording(_("Blood pressure"), _("High blood pressure"), _("No high blood pressure")),
    "blood_fats": Wording(_("Cholesterol and blood fats"), _("High cholesterol"), _("No high cholesterol")),
    "pulse": Wording(_("Pulse")),
    "random_glucose": Wording(_("Blood sugar reading")),
    "liver": Wording(_("Liver tests")),
    "kidney": Wording(_("Kidney tests")),
}
# fmt: on


def describe(factor: str, answers: Answers, translate: Translate = _, questionnaire: Questionnaire = SCREENING) -> str:
    """The factor as it stands for this person, such as "Age: 62 years"."""
    fields = [field for field in questionnaire.fields if field.factor == factor]
    wording = WORDING.get(factor) or Wording(fields[0].label)
    answered = [field for field in fields if field.name in answers]
    if wording.if_yes and all(field.choices is YES_NO for field in answered):
        return translate(wording.if_yes if any(answers.yes(f.name) for f in answered) else wording.if_no)
    if len(fields) == 1:
        return f"{translate(wording.label)}: {answers[fields[0].name].display(fields[0], translate)}"
    return translate(wording.label)


def in_100(chance: float, translate: Translate = _) -> str:
    if chance < SMALLEST_CHANCE:
        return translate(_("fewer than 1 in 100"))
    if chance > 0.95:
        return translate(_("more than 95 in 100"))
    return translate(_("about %(people)s in 100")) % {"people": people_in_100(chance)}


def people_in_100(chance: float) -> int:
    return min(int(chance * 100 + 0.5), 96)
