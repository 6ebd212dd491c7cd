"""What a person could change, and so which comparisons they are shown."""

from .ada import overweight_from
from .advice import URGENT
from .answers import Answers
from .catalogue import POUND
from .factors import SMALLEST_CHANCE
from .outcome import Outcome
from .terms import Change
from .text import Translate, _

LIGHTER = {Change.LIGHTER_5: 5, Change.LIGHTER_10: 10}  # per cent


def open_to(answers: Answers) -> list[Change]:
    """Weight is left out for anyone who is not overweight, or who is losing it without trying."""
    overweight = (answers.bmi or 0) >= overweight_from(answers) and not answers.yes("unintended_weight_loss")
    return [*(LIGHTER if overweight else ()), *([Change.ACTIVE] if answers.choice("active") == "no" else [])]


def shown(answers: Answers, outcome: Outcome, translate: Translate = _) -> list[tuple[str, float]]:
    """None where they would distract from urgent advice, or where a blood test outranks the chance."""
    if (
        outcome.urgency in URGENT
        or outcome.findings.glycaemia
        or (outcome.prediction.p_diabetes or 0) < SMALLEST_CHANCE
    ):
        return []
    return [(describe(one.change, answers, translate), one.p_diabetes) for one in outcome.prediction.comparisons]


def describe(change: Change, answers: Answers, translate: Translate = _) -> str:
    """The people compared with. A weight is in the unit that this person used."""
    if change is Change.ACTIVE:
        return translate(_("People who exercise in a usual week"))
    weight = answers["weight_kg"]
    unit, size = ("kg", 1.0) if weight.unit == "kg" else ("lb", POUND)
    amount = f"{weight.standard * LIGHTER[change] / 100 / size:.0f}\N{NO-BREAK SPACE}{unit}"
    return translate(_("People who weigh about %(amount)s less")) % {"amount": amount}
