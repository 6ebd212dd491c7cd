"""Lays out an explanation for the chart's SVG template."""

from dataclasses import dataclass

from django.template.loader import render_to_string
from django.utils.translation import get_language, gettext

from predictor.clinical.answers import Answers
from predictor.clinical.factors import describe, in_100
from predictor.clinical.fields import Questionnaire
from predictor.clinical.outcome import SMALLEST_REASON, Effect, Explanation
from predictor.models import Assessment

MOST_BARS = 7
AXIS, LONGEST_BAR, TOP, ROW = 160, 150, 78, 46  # pixels, in a chart 320 wide
LEAST_FULL_SCALE = 1.0  # log-odds, so that small effects are not stretched to look large


@dataclass(frozen=True)
class Bar:
    label: str
    words: str
    raises: bool
    x: int
    y: int
    width: int


def in_this_language(assessment: Assessment) -> str:
    """The stored chart, or the same one drawn from the stored numbers."""
    result, predicted = assessment.result, assessment.result.outcome.prediction
    if assessment.language == get_language() or not predicted.explanation or predicted.p_diabetes is None:
        return result.chart
    return draw(predicted.explanation, predicted.p_diabetes, assessment.answers, assessment.form)


def draw(explanation: Explanation, chance: float, answers: Answers, questionnaire: Questionnaire) -> str:
    named = [effect for effect in explanation.effects if abs(effect.weight) >= SMALLEST_REASON][:MOST_BARS]
    rest = [effect for effect in explanation.effects if effect not in named]
    rows = [(describe(effect.factor, answers, gettext, questionnaire), effect) for effect in named]
    rows.sort(key=lambda row: -row[1].weight)
    others = Effect("", sum(effect.weight for effect in rest), sum(effect.share for effect in rest))
    if abs(others.weight) >= SMALLEST_REASON:
        rows.append((gettext("Everything else"), others))

    scale = LONGEST_BAR / max([LEAST_FULL_SCALE, *(abs(effect.weight) for _, effect in rows)])
    bars = []
    for position, (label, effect) in enumerate(rows):
        width, raises = max(3, round(abs(effect.weight) * scale)), effect.weight > 0
        bars.append(Bar(label, _words(effect), raises, AXIS if raises else AXIS - width, TOP + position * ROW, width))
    bottom = TOP + max(len(bars), 1) * ROW - 8
    typical = gettext("A typical woman") if answers.choice("sex") == "female" else gettext("A typical man")
    context = {
        "research": questionnaire.research,
        "bars": bars,
        "bottom": bottom,
        "height": bottom + 32,
        "typical": "Typical, no diabetes" if questionnaire.research else typical,
        "baseline": in_100(explanation.baseline, gettext),
        "chance": in_100(chance, gettext),
    }
    return render_to_string("chart.svg", context)


def _words(effect: Effect) -> str:
    people = round(abs(effect.share) * 100)
    if people > 100:  # large effects that pull against each other
        return gettext("adds a great deal") if effect.weight > 0 else gettext("takes off a great deal")
    if effect.weight > 0:
        return gettext("adds about %(people)s") % {"people": people} if people else gettext("adds less than 1")
    return gettext("takes off about %(people)s") % {"people": people} if people else gettext("takes off less than 1")
