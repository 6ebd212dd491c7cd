"""Template filters and tags."""

import math
import re
from calendar import month_abbr
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Any
from urllib.parse import urlsplit

import segno
from django import template
from django.conf import settings
from django.forms import BaseForm, BoundField
from django.template.defaultfilters import date as write_date
from django.urls import reverse
from django.utils import timezone
from django.utils.dates import WEEKDAYS
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.timesince import timesince
from django.utils.translation import gettext, pgettext

from diabetesapp import languages
from predictor.clinical import factors
from predictor.clinical.terms import TIERS

register = template.Library()

STAFF_WORDS = {
    "none": "No action",
    "soon": "Within a week",
    "under_18": "Under 18",
    "known_diabetes": "Has diabetes",
    "booked": "Test booked",
    "told": "Told or seen",
    "referred": "Referred to prevention",
    "moved": "Moved away",
    "reopened": "Back on the list",
    "details": "Details changed",
    "merge": "Records merged",
    "opt_out": "Messages",
    "clinic": "The clinics' own records",
    "file": "An uploaded file",
    "public": "Public data",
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
def ago(moment: datetime) -> str:
    return "just now" if (since := timesince(moment, depth=1)).startswith("0") else f"{since} ago"


@register.filter
def span(length: timedelta) -> str:
    now = timezone.now()
    return timesince(now - length, now) if length >= timedelta(minutes=1) else f"{length.total_seconds():.1f} s"


@register.filter
def megabytes(size: int) -> int:
    return size // 1_000_000


@register.filter
def per_1000(share: float) -> int:
    return round(1000 * share)


@register.filter
def parts(text: str) -> list[str]:
    return text.split(", ")


@register.filter
def dialable(phone: str) -> str:
    return "".join(digit if digit == "+" else str(int(digit)) for digit in re.findall(r"[\d+]", phone))


@register.filter(expects_localtime=True)
def day(value: date | None) -> str:
    """As staff read a date. A list has many, and this is several times faster than Django's filter."""
    return f"{value.day} {month_abbr[value.month]} {value.year}" if value else ""


@register.filter
def chosen(field: BoundField) -> str:
    return str(dict(getattr(field.field, "choices", ()))[field.value()])


@register.filter(expects_localtime=True)
def long_date(day: date) -> str:
    return write_date(day, pgettext("A date in Django's format, such as 3 April 1961", "j F Y"))


@register.filter
def by_day(opening_hours: list[tuple[int, str, str]]) -> list[tuple[str, str]]:
    """Days in a row with the same hours share a line."""
    hours = [", ".join(f"{start}–{end}" for day, start, end in opening_hours if day == n) for n in range(7)]
    runs = [(list(days), spans) for spans, days in groupby(range(7), hours.__getitem__) if spans]
    return [("–".join(str(WEEKDAYS[day]) for day in sorted({days[0], days[-1]})), spans) for days, spans in runs]


@register.filter
def qr_code(address: str) -> str:
    drawn = segno.make(address, error="m").svg_inline(omitsize=True, light="#fff", svgclass="qr", lineclass=None)
    return mark_safe(drawn.replace("<svg ", '<svg aria-hidden="true" ', 1))


@register.filter
def only_here(address: str) -> bool:
    """Whether no other device can open it."""
    return urlsplit(address).hostname in ("127.0.0.1", "localhost", "::1")


register.simple_tag(languages.names, name="language_names")


@register.simple_tag
def back(words: str, to: str, *arguments: object) -> str:
    """The link above a page's heading. It leads to a URL's name, or to a path."""
    address = to if to.startswith("/") else reverse(to, args=arguments)
    return format_html('<a class="back screen-only" href="{}">Back to {}</a>', address, words)


@register.simple_tag
def command(arguments: str) -> str:
    """As it is typed where the service runs: in a checkout, or installed."""
    return format_html(
        "<code>{} {}</code>", "./run" if (settings.ASSETS / "run").exists() else "diabetesapp", arguments
    )


@register.filter
def problems(forms: BaseForm | list[BaseForm]) -> list[tuple[str, str, str]]:
    """For parts/errors.html: each wrong field's ID, label and message."""
    fields = (field for form in ([forms] if isinstance(forms, BaseForm) else forms) for field in form.visible_fields())
    return [(field.auto_id, str(field.label), str(field.errors[0])) for field in fields if field.errors]


@register.filter
def in_our_style(field: BoundField) -> BoundField:
    """One of allauth's fields, whose label is in title case and is repeated inside its box."""
    field.label, field.help_text = str(field.label).capitalize(), ""
    field.field.widget.attrs.pop("placeholder", None)
    return field


@register.filter
def tiers(figures: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [(title, figures["tiers"][tier]) for tier, title in TIERS.items() if tier in figures["tiers"]]
