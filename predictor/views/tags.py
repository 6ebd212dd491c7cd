"""Template filters."""

import math
import re
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.translation import gettext

from predictor.clinical import factors
from predictor.clinical.terms import TIERS

register = template.Library()

STAFF_WORDS = {
    "none": "No action",
    "soon": "Within a week",
    "under_18": "Under 18",
    "known_diabetes": "Has diabetes",
    "to_contact": "Contact",
    "result_in": "Discuss the result",
    "confirmation_due": "Second test",
    "closed": "Recall",
}


@register.filter
def word(code: str | None) -> str:
    """A stored code, such as `diabetes_range`, as staff read it."""
    return STAFF_WORDS.get(code or "") or (code or "").replace("_", " ").capitalize()


@register.filter
def in_100(chance: float) -> str:
    return factors.in_100(chance, gettext)


@register.filter
def percent(chance: float) -> str:
    """Rounded down, so that 3.96 % is not shown as the 4.0 % at which the next band begins."""
    return f"{math.floor(round(chance * 1000, 2)) / 10:.1f} %" if chance >= 0.001 else "under 0.1 %"


@register.filter
def share(value: float | None) -> str:
    return "–" if value is None else f"{round(100 * value)}\N{NO-BREAK SPACE}%"


@register.filter
def figure(tier: dict[str, Any], name: str) -> list[float]:
    """One of a tier's figures, followed by its interval."""
    return [tier[name], *tier["intervals"][name]] if name in tier else []


@register.filter
def estimate(values: list[float], places: int = 0) -> str:
    """A value with its interval, as percentages unless decimal places are given."""
    if not values:
        return "–"
    value, low, high = (f"{number:.{places}f}" if places else f"{100 * number:.0f}" for number in values)
    return format_html("{}{} <small>{}–{}</small>", value, "" if places else " %", low, high)


@register.filter
def parts(text: str) -> list[str]:
    return text.split(", ")


@register.filter
def dialable(phone: str) -> str:
    return "".join(digit if digit == "+" else str(int(digit)) for digit in re.findall(r"[\d+]", phone))


@register.filter
def tiers(figures: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [(title, figures["tiers"][tier]) for tier, title in TIERS.items() if tier in figures["tiers"]]
