"""A patient's values over time, against the limits that the rules use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from django.utils.dateformat import format as write_date

from predictor.clinical.ada import overweight_from
from predictor.clinical.answers import Answers, Value
from predictor.clinical.catalogue import DIASTOLIC, FASTING, HBA1C, SCREENING, SYSTOLIC
from predictor.clinical.glycaemia import DIABETES, HBA1C_TARGET, PREDIABETES
from predictor.clinical.outcome import HIGH_FROM, RAISED_FROM
from predictor.clinical.terms import Path
from predictor.models import Assessment, Clinic, Patient

from .plots import Axis, Plot
from .tags import percent

OBESE_FROM = 30


class Point(NamedTuple):
    day: date
    amounts: tuple[float, ...]  # one for each line
    shown: str


@dataclass(frozen=True)
class Trend:
    plot: Plot
    points: list[Point]


def of(patient: Patient, standing: list[Assessment]) -> list[Trend]:
    return [trend for trend in _every(patient.clinic, standing) if trend] if standing else []


def _every(clinic: Clinic, standing: list[Assessment]) -> Iterator[Trend | None]:
    now = standing[-1].answers
    chances = [(clinic.local(one.created_at).date(), one.result.outcome.prediction.p_diabetes) for one in standing]
    points = [Point(day, (100 * chance,), percent(chance)) for day, chance in chances if chance is not None]
    yield _trend("Chance of diabetes", "%", points, {"Raised from": 100 * RAISED_FROM, "High from": 100 * HIGH_FROM})

    for name in (HBA1C, FASTING):
        field = SCREENING.by_name[name]
        unit = clinic.usual_unit(field)
        limits = {"Prediabetes from": PREDIABETES[clinic.limits][name], "Diabetes from": DIABETES[name]}
        if now.path is not Path.SCREENING:
            limits = {"Target: under": HBA1C_TARGET} if name == HBA1C and now.path is Path.KNOWN_DIABETES else {}
        points = [
            Point(day, (unit.from_standard(value.standard),), value.display(field) + _caveat(value))
            for day, (value,) in _measured(clinic, standing, name)
            if not value.doubtful
        ]
        in_unit = {words: Value("", unit.suffix).limit(limit) for words, limit in limits.items()}
        yield _trend(field.label, unit.label, points, in_unit)

    field = SCREENING.by_name["weight_kg"]
    unit = field.unit("kg" if clinic.usual_unit(field).suffix == "kg" else "lb")
    points = [
        Point(day, (unit.from_standard(value.standard),), value.display(field))
        for day, (value,) in _measured(clinic, standing, field.name)
    ]
    at_height = {words: round(unit.from_standard(kg)) for words, kg in _weight_limits(now).items()}
    yield _trend("Weight", unit.label, points, at_height)

    points = [
        Point(day, (upper.standard, lower.standard), f"{upper.typed}/{lower.typed} mmHg")
        for day, (upper, lower) in _measured(clinic, standing, SYSTOLIC, DIASTOLIC)
    ]
    yield _trend("Blood pressure", "mmHg", points, {"Diastolic high from": 90, "Systolic high from": 140})


def _weight_limits(answers: Answers) -> dict[str, float]:
    height = answers.number("height_cm")
    if not height or answers.path in (Path.UNDER_18, Path.PREGNANT):
        return {}
    return {"Overweight from": overweight_from(answers) * height**2 / 1e4, "Obese from": OBESE_FROM * height**2 / 1e4}


def _caveat(value: Value) -> str:
    return ", finger-prick" * value.finger_prick + ", unreliable" * value.unreliable


def _measured(clinic: Clinic, standing: list[Assessment], *names: str) -> list[tuple[date, list[Value]]]:
    """What each assessment brought, so an inherited value is not drawn twice, and an old one is drawn."""
    found = [(one, [one.brought[name] for name in names]) for one in standing if one.brought.keys() >= set(names)]
    dated = sorted(((values[0].at or one.created_at, values) for one, values in found), key=lambda pair: pair[0])
    return [(clinic.local(at).date(), values) for at, values in dated]


def _trend(title: str, unit: str, points: list[Point], limits: Mapping[str, float]) -> Trend | None:
    if not points:
        return None
    amounts = [*(amount for point in points for amount in point.amounts), *limits.values()]
    room = max((max(amounts) - min(amounts)) * 0.2, max(amounts) * 0.05, 0.5)
    days = [point.day.toordinal() for point in points]
    margin = max((days[-1] - days[0]) * 0.12, 1)
    marks = tuple({day: write_date(date.fromordinal(day), "j M Y") for day in (days[0], days[-1])}.items())
    across = Axis("", days[0] - margin, days[-1] + margin, marks=marks)
    plot = Plot(
        title, f"Latest: {points[-1].shown}", across, Axis(unit, max(min(amounts) - room, 0), max(amounts) + room)
    )
    lines = list(zip(*(point.amounts for point in points), strict=True))
    for words, limit in limits.items():
        plot.add_limit(limit, f"{words} {limit:g}", shaded=len(lines) == 1)
    for style, line in zip(("", "second"), lines, strict=False):
        places = list(zip(days, line, strict=True))
        plot.add(style, ("Diastolic" if style else "Systolic") if len(lines) > 1 else "", places)
        plot.add(f"{style} dots", "", *([place] for place in places))
    return Trend(plot, points)
