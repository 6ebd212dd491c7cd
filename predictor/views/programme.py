"""How the programme is going, and how to spend its blood tests."""

from datetime import date
from itertools import pairwise
from typing import Any

from dateutil.relativedelta import relativedelta
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.dateformat import format as write_date

from predictor.actions.audit import audit_list
from predictor.actions.patients import catch_up
from predictor.clinical.funnel import AGE_BANDS
from predictor.clinical.terms import Band, Basis, Severity
from predictor.forms.lists import Budget, Period
from predictor.models import Patient, programme
from predictor.models.programme import Figures, Funnel
from predictor.models.worklist import Worklist

from .access import StaffRequest
from .plots import Axis, Plot

STAGES = ("Screened", "At risk", "Tested", "Diagnosed")
WAITS = {"Within a week": 7, "8 to 14 days": 14, "15 to 28 days": 28, "29 to 90 days": 90, "Over 90 days": 10**6}
USUAL_TESTS, MOST_LISTED = 20, 100


def figures(request: StaffRequest) -> HttpResponse:
    form = Period(request.GET, request.user)
    if not form.is_valid() or not form.clinics:
        return render(request, "staff/programme.html", {"form": form}, status=400 if form.errors else 200)
    today = max(clinic.today() for clinic in form.clinics)
    patients = Patient.objects.visible_to(request.user, form.clinics)
    found = programme.figures(patients, form.since(today))
    context = _tables(found, today) if found.whole.screened else {}
    return render(request, "staff/programme.html", context | {"form": form})


def _shares(counts: dict[str, int]) -> list[tuple[str, int, float]]:
    total = sum(counts.values())
    return [(label, count, count / total) for label, count in counts.items()] if total else []


def _tables(found: Figures, today: date) -> dict[str, Any]:
    whole, months, month = found.whole, {}, min(found.by_month)
    while month <= max(today, *found.by_month):
        months[month] = found.by_month.get(month, Funnel(0, 0, 0, 0))
        month += relativedelta(months=1)
    waits = dict.fromkeys(WAITS, 0)
    for days, people in found.days_to_test.items():
        waits[next(label for label, most in WAITS.items() if days <= most)] += people
    ages = {low: f"{low} to {high - 1}" for low, high in pairwise(AGE_BANDS)}
    return {
        "funnel": [
            (label, count, count / whole.screened, count / before if before else None)
            for label, count, before in zip(STAGES, whole, (0, *whole), strict=False)
        ],
        "months": [(write_date(month, "M Y"), funnel) for month, funnel in reversed(months.items())],
        "plot": _over_time(months),
        "bands": _shares({band.capitalize(): found.bands[band] for band in Band}),
        "grades": [
            (basis, _shares({grade.capitalize(): found.grades[basis, grade] for grade in Severity})) for basis in Basis
        ],
        "waits": _shares(waits),
        "median_wait": found.days_within(0.5),
        "long_wait": found.days_within(0.9),
        "untested": whole.at_risk - whole.tested,
        "groups": [
            (title, [(ages.get(age, f"{age} and over"), row) for (s, age), row in found.by_group.items() if s == sex])
            for sex, title in (("female", "Women"), ("male", "Men"))
        ],
    }


def _over_time(months: dict[date, Funnel]) -> Plot:
    days, last = list(months), len(months) - 1
    marks = tuple({at: write_date(days[at], "M Y") for at in (0, last // 2, last)}.items())
    most = max(funnel.screened for funnel in months.values())
    across = Axis("", -0.08 * last - 0.2, 1.08 * last + 0.2, marks=marks)
    plot = Plot("People", "By the month in which they were first screened", across, Axis("", 0, max(most * 1.05, 6)))
    lines = zip(*months.values(), strict=True)
    for label, style, counts in zip(STAGES, ("", "second", "third", "fourth"), lines, strict=True):
        plot.add(style, label, enumerate(counts))
        if len(counts) <= 12:
            plot.add(f"{style} dots", "", *([point] for point in enumerate(counts)))
    return plot


def planner(request: StaffRequest) -> HttpResponse:
    form = Budget({"tests": USUAL_TESTS} | request.GET.dict(), request.user)
    if not form.is_valid():
        return render(request, "staff/planner.html", {"form": form}, status=400)
    catch_up(form.clinics)
    everyone = Worklist(request.user, form.clinics)
    plan = programme.plan(everyone, form.cleaned_data["tests"] or USUAL_TESTS, MOST_LISTED)
    audit_list(request.user, plan.first)
    return render(request, "staff/planner.html", {"form": form, "plan": plan, "groups": [("", plan.first)]})
