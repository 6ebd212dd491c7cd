"""The patient's form, from the clinic's public link or a personal one."""

from uuid import UUID

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from predictor.actions import personal_links, public_forms
from predictor.actions.assessments import Request, submit
from predictor.clinical.advice import URGENT
from predictor.clinical.findings import urgency_despite_problems
from predictor.clinical.terms import Urgency
from predictor.forms.phone import CHECK, STAY, PhoneForm, form_key
from predictor.models import Assessment, Clinic, PersonalLink

from . import tablet
from .access import PageRequest
from .language import in_their_language, keeping_language, switched_to
from .outages import keeping_answers
from .patient_result import ask_date_of_birth, hold_open


# Anyone may send this form, so there is nothing to forge, and a token would only expire under someone's answers.
@csrf_exempt
@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
@in_their_language
@keeping_answers
def phone_form(request: PageRequest, code: str) -> HttpResponse:
    clinic = get_object_or_404(Clinic, code=code.lower())
    if request.method != "POST":
        tablet.clear(request)
    form = PhoneForm(request.POST.dict(), clinic)
    sending = Request(Assessment.Source.PHONE, form.key, consent=form.agreed_to)
    return _sent(request, sending) or _go_on(request, form, sending)


# Here the link and the date of birth are the proof, and no cookie is.
@csrf_exempt
@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
@in_their_language
@keeping_answers
def personal_form(request: PageRequest, link_id: UUID) -> HttpResponse:
    link = get_object_or_404(PersonalLink.objects.select_related("patient__clinic"), pk=link_id)
    data, key = request.POST.dict(), form_key(request.POST.dict())
    proven = constant_time_compare(data.get("pass", ""), link.pass_for(key))
    if proven and (sent := _sent(request, Request(Assessment.Source.LINK, key))):
        return sent
    if not (proven and link.works):
        if asking := ask_date_of_birth(request, link, link.patient.clinic):
            return asking
        key = form_key({})
        data = {"key": key, "pass": link.pass_for(key), "go": STAY}
    form = PhoneForm(data, link.patient.clinic, link.patient.current)
    return _go_on(request, form, Request(Assessment.Source.LINK, key, consent=form.agreed_to, link=link))


@csrf_exempt
@login_not_required
@in_their_language
def opt_out(request: PageRequest, link_id: UUID) -> HttpResponse:
    """It needs no date of birth and outlives its link, since a message may have reached the wrong person."""
    patient = get_object_or_404(PersonalLink, pk=link_id).patient.current
    if request.method == "POST":
        personal_links.opt_out(patient=patient, by=None)
        patient.refresh_from_db()
    return render(request, "patient/opt_out.html", {"clinic": patient.clinic, "done": patient.opted_out})


def _sent(request: PageRequest, sending: Request) -> HttpResponse | None:
    """Once sent, no page of a form shows its answers again, however the browser replays it."""
    assessment = sending.already_stored() if request.POST else None
    return _to_the_result(request, assessment, sending) if assessment else None


def _to_the_result(request: PageRequest, assessment: Assessment, sending: Request) -> HttpResponse:
    link = assessment.first_link
    path = keeping_language(request, link.path)
    response = HttpResponseClientRedirect(path) if request.htmx else redirect(path)
    tablet.remember(request, response, link)
    return hold_open(response, link, sending.key)


def _go_on(request: PageRequest, form: PhoneForm, sending: Request) -> HttpResponse:
    if form.complete and (stored := _store(request, form, sending)):
        return stored
    urgency = urgency_despite_problems(form.answers, form.clinic.limits)
    can_wait = urgency is Urgency.SOON and not form.show_errors and form.step.key != CHECK
    context = {
        "form": form,
        "step": form.step,
        "clinic": form.clinic,
        "advice": URGENT[urgency] if urgency and not can_wait else None,
        "over_limit": form.complete,
        "switched_to": switched_to(request),
        "tablet": tablet.start_page(request),
    }
    response = render(request, "patient/form.html", context, status=429 if form.complete else 200)
    if form.complete:
        response["Retry-After"] = public_forms.PERIOD.seconds
    return response


@transaction.atomic  # so that nothing is left to fail once it is stored
def _store(request: PageRequest, form: PhoneForm, sending: Request) -> HttpResponse | None:
    """None past the public form's limit. A personal link needs none, since it works once."""
    if form.known:
        return _to_the_result(request, submit(patient=form.known, answers=form.answers, request=sending), sending)
    assessment = public_forms.submit_within_limit(
        patient=form.patient(), answers=form.answers, request=sending, address=request.META.get("REMOTE_ADDR", "")
    )
    return _to_the_result(request, assessment, sending) if assessment else None
