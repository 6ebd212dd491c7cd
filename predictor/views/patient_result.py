"""The patient's result page, and the date of birth that guards it."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from predictor import chart
from predictor.actions import links, results
from predictor.clinical import ada, advice, changes
from predictor.clinical.catalogue import RANDOM, SCREENING, TESTS
from predictor.clinical.factors import people_in_100
from predictor.clinical.follow_up import recall_months
from predictor.clinical.glycaemia import above_target
from predictor.clinical.terms import Glycaemia
from predictor.forms.identity import BirthDateForm
from predictor.models import Assessment, Clinic, Link, PersonalLink, ResultLink

from . import tablet
from .access import PageRequest, posted, site_address
from .language import in_their_language, keeping_language

COOKIE = "result"


def hold_open(response: HttpResponse, link: ResultLink, browser_key: str) -> HttpResponse:
    secure = bool(settings.PUBLIC_URL)
    response.set_cookie(
        COOKIE, browser_key, link.OPEN_FOR, path=link.path, secure=secure, httponly=True, samesite="Lax"
    )
    return response


@login_not_required
@in_their_language
def result(request: PageRequest, link_id: UUID) -> HttpResponse:
    related = ResultLink.objects.select_related("assessment__patient__clinic", "assessment__result")
    link = get_object_or_404(related, pk=link_id)
    assessment, here = link.assessment, keeping_language(request, link.path)
    if not link.is_open_to(request.COOKIES.get(COOKIE, "")):
        asking = ask_date_of_birth(request, link, assessment.patient.clinic)
        return asking or hold_open(redirect(here), link, link.browser_key)
    results.hurry(assessment.result)
    if request.htmx and assessment.result.is_open:
        return HttpResponse(status=204)
    context = {"link": link, "address": site_address(request) + link.path, "tablet": tablet.start_page(request)}
    return render(request, "patient/result.html", what_to_tell(assessment) | context)


@login_not_required
@require_POST
def finish(request: PageRequest, link_id: UUID) -> HttpResponse:
    link = get_object_or_404(ResultLink, pk=link_id)
    if link.is_open_to(request.COOKIES.get(COOKIE, "")):
        links.close(link=link)
    response = redirect(tablet.start_page(request) or keeping_language(request, reverse("finished")))
    response.delete_cookie(COOKIE, path=link.path)
    return response


@login_not_required
@in_their_language
def finished(request: PageRequest) -> HttpResponse:
    return render(request, "patient/finished.html")


def ask_date_of_birth(request: PageRequest, link: Link, clinic: Clinic) -> HttpResponse | None:
    """None once it has been given."""
    form = BirthDateForm(posted(request))
    if form.is_valid():
        if links.unlock(link=link, date_of_birth=form.cleaned_data["born"]):
            return None
        form.add_error("born", gettext("That date does not match. A few wrong tries will lock this link."))
    context = {
        "form": form,
        "link": link,
        "clinic": clinic,
        "to_a_form": isinstance(link, PersonalLink),
        "tablet": tablet.start_page(request),
    }
    return render(request, "patient/unlock.html", context, status=200 if link.works or request.htmx else 410)


def what_to_tell(assessment: Assessment) -> dict[str, Any]:
    result, answers, clinic = assessment.result, assessment.answers, assessment.patient.clinic
    outcome = result.outcome
    path, chance = outcome.findings.path, outcome.prediction.p_diabetes
    # A random glucose is not what makes a result normal or prediabetes, so it is not listed as if it were.
    ranged_only = outcome.findings.glycaemia in (Glycaemia.NORMAL, Glycaemia.PREDIABETES)
    names = [name for name in TESTS if name != RANDOM or not ranged_only]
    tests = [(SCREENING.by_name[name], value) for name in names if (value := answers.usable(name))]
    return {
        "assessment": assessment,
        "clinic": clinic,
        "result": result,
        "outcome": outcome,
        "chart": chart.in_this_language(assessment),
        "advice": advice.for_patient(answers, outcome, clinic.now()),
        "about_path": advice.BY_PATH.get(path),
        "is_urgent": outcome.urgency in advice.URGENT,
        "figures": [(n % 10 * 30, n // 10 * 30, n < people_in_100(chance or 0)) for n in range(100)],
        "comparisons": changes.shown(answers, outcome, gettext),
        "ada_advises": (outcome.findings.ada_score or 0) >= ada.TEST_FROM,
        "tests": [(gettext(field.label), value.display(field, gettext), value.at) for field, value in tests],
        "above_target": above_target(answers),
        "recall_months": recall_months(answers, outcome),
    }
