"""The clinic's public form."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from predictor.actions.assessments import Request, submit
from predictor.clinical.advice import URGENT
from predictor.clinical.findings import urgency_despite_problems
from predictor.clinical.terms import Urgency
from predictor.forms.phone import CHECK, PhoneForm
from predictor.models import Assessment, Clinic

from .access import PageRequest
from .patient_result import hold_open


# Anyone may send this form, so there is nothing to forge, and a token would only expire under someone's answers.
@csrf_exempt
@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def phone_form(request: PageRequest, code: str) -> HttpResponse:
    clinic = get_object_or_404(Clinic, code=code.lower())
    form = PhoneForm(request.POST.dict(), clinic)
    consent = "\n".join([*form.consent_terms, form.consent_text])
    sending = Request(Assessment.Source.PHONE, form.key, consent=consent)
    # Once sent, no page of this form shows its answers again, however the browser replays it.
    assessment = sending.already_stored() if request.POST else None
    if not assessment and form.complete:
        assessment = submit(patient=form.patient(), answers=form.answers, request=sending)
    if assessment:
        link = assessment.links.earliest("created_at")
        response = HttpResponseClientRedirect(link.path) if request.htmx else redirect(link.path)
        return hold_open(response, link, form.key)

    urgency = urgency_despite_problems(form.answers, clinic.limits)
    can_wait = urgency is Urgency.SOON and not form.show_errors and form.step.key != CHECK
    advice = URGENT[urgency] if urgency and not can_wait else None
    return render(request, "patient/form.html", {"form": form, "step": form.step, "clinic": clinic, "advice": advice})
