"""What each person is told. It screens: no line here diagnoses, or gives a drug or a dose."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from .ada import overweight_from
from .answers import Answers
from .catalogue import AGE, FASTING, HBA1C, RANDOM, SCREENING
from .fields import Topic
from .glycaemia import above_target
from .outcome import Outcome
from .terms import Confirmation, Glycaemia, Path, Urgency
from .text import _
from .urgency import LOW_GLUCOSE


@dataclass(frozen=True)
class Advice:
    urgency: Urgency
    headline: str
    lines: tuple[str, ...]


DO_NOT_WAIT = _("Nobody may see this today. Do not wait for our call.")
IF_WORSE = _("If you start being sick, breathe deep and fast, or get drowsy or confused, get emergency help.")
URGENT = {
    Urgency.EMERGENCY: Advice(
        Urgency.EMERGENCY,
        _("Get emergency help now"),
        (
            _("Call for an ambulance, or have someone take you to an emergency department. Do not drive."),
            _("Do not wait for us to call you."),
        ),
    ),
    Urgency.TODAY: Advice(
        Urgency.TODAY,
        _("Speak to a doctor or nurse today"),
        (DO_NOT_WAIT, _("If the clinic is closed, use an out-of-hours or urgent care service."), IF_WORSE),
    ),
    Urgency.SOON: Advice(
        Urgency.SOON,
        _("See a doctor or nurse within a week"),
        (_("Something here needs checking soon. Call the clinic to book."), IF_WORSE),
    ),
}
LOW_SUGAR = _(
    "The blood sugar is low. Take something sugary now, if able to swallow. Check again in 15 minutes. "
    "Get emergency help if it is still low, or if drowsy."
)
BY_PATH = {
    Path.UNDER_18: _(
        "This check is made for adults, so it cannot work out your chance. If you are worried about "
        "diabetes, ask a parent or carer to take you to a doctor or nurse."
    ),
    Path.PREGNANT: _(
        "Pregnancy has its own diabetes test, with its own limits, so this check cannot work out your "
        "chance. Ask your midwife or doctor about that test."
    ),
}
CONFIRMATION = {
    Confirmation.NEEDED: "Not confirmed. It needs a second laboratory result in the diabetes range, from the "
    "same sample or a prompt repeat. A finger-prick never confirms.",
    Confirmation.TWO_TESTS: "Two results are in the diabetes range, and neither is marked as a finger-prick. "
    "If both came from a laboratory, a clinician can diagnose on them.",
    Confirmation.WITH_SYMPTOMS: "This random glucose, with symptoms, needs no second test if it came from a "
    "laboratory. It is not marked as a finger-prick, which never confirms.",
}
OTHER_RISKS = ("family_diabetes", "high_blood_pressure", "high_cholesterol", "heart_disease_or_stroke")


def for_patient(answers: Answers, outcome: Outcome, now: datetime) -> Advice:
    """The next step, which leads the patient's page."""
    urgency = outcome.urgency
    first = (LOW_SUGAR,) if _low_just_now(answers, now) else ()
    if advice := URGENT.get(urgency):
        return Advice(urgency, advice.headline, (*first, *advice.lines))
    if outcome.undecided:
        return Advice(urgency, _("Your answers have been sent"), first)
    headline, *lines = _routine(answers, outcome) if urgency is Urgency.ROUTINE else _none(answers, outcome)
    return Advice(urgency, headline, (*first, *lines))


def for_staff(answers: Answers, outcome: Outcome, now: datetime) -> Iterator[str]:
    found = outcome.findings
    if answers.doubtful:
        yield "Check the glucose's unit first. Until then it gives no range, no grade and no advice about sugar."
    if _low_just_now(answers, now):
        yield LOW_SUGAR
    if found.confirmation:
        yield CONFIRMATION[found.confirmation]
    if answers.symptoms and not answers.usable(RANDOM):
        yield "With symptoms, test glucose now: an HbA1c cannot rule out type 1 diabetes."
    if found.confirmation and answers.yes("unintended_weight_loss") and (answers.number(AGE) or 0) >= 60:
        yield "From age 60, weight loss with new diabetes calls for an urgent look at the pancreas (NICE NG12)."
    if HBA1C in answers and answers.hba1c_unreliable:
        yield "The HbA1c is marked unreliable, so it gives no range and no grade. Use a glucose test."
    if any(field.name in answers for field in SCREENING.about(Topic.LABS)):
        yield "Lipids, liver and kidney values feed the model. They are not themselves assessed here."


def _low_just_now(answers: Answers, now: datetime) -> bool:
    return any(
        not value.reaches(LOW_GLUCOSE) and now - (value.at or now) < timedelta(hours=1)
        for name in (FASTING, RANDOM)
        if (value := answers.usable(name))
    )


def _routine(answers: Answers, outcome: Outcome) -> Iterator[str]:
    rules = set(outcome.rules)
    if "known_diabetes" in rules:
        if above_target(answers) is None:
            yield _("Book a diabetes review")
            yield _("A blood test called HbA1c shows how your diabetes is doing. Ask for one if yours is due.")
        else:
            yield _("Keep up your diabetes reviews")
    elif "prediabetes_range" in rules:
        yield _("Book a talk about your blood test")
        yield _("Your blood sugar is a little high. The clinic can help you stop it from rising.")
    elif rules == {"pressure_140"}:
        yield _("Book a blood pressure check")
    else:
        yield _("Book a blood test")
        yield _("It is not an emergency. A simple blood test is the only way to know, so book one this month.")
        if not rules & {"model_risk", "random_140"}:
            yield _("Guidelines advise a test for people with answers like yours, even when the chance is low.")
    if "pressure_140" in rules:
        yield _("Your blood pressure was high, and should be measured again.")


def _none(answers: Answers, outcome: Outcome) -> Iterator[str]:
    if outcome.findings.path is not Path.SCREENING:
        yield _("Ask your midwife or doctor") if answers.path is Path.PREGNANT else _("This check is for adults")
    elif outcome.findings.glycaemia is Glycaemia.NORMAL:
        yield _("Your blood test shows no sign of diabetes")
    else:
        yield _("No sign of diabetes in your answers")
        if _guidelines_advise_a_test(answers):
            yield _("Guidelines still advise a blood test every three years for you. Ask if you have not had one.")
        yield _("Do this check again in a year.")
    yield _("See a doctor sooner if you get very thirsty, pee much more, or lose weight without trying.")


def _guidelines_advise_a_test(answers: Answers) -> bool:
    another_risk = (
        any(answers.yes(name) for name in OTHER_RISKS)
        or answers.choice("active") == "no"
        or answers.choice("ethnicity") in ("black", "hispanic", "asian")
    )
    return answers[AGE].standard >= 35 or ((answers.bmi or 0) >= overweight_from(answers) and another_risk)
