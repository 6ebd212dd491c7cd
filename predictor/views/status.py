"""Whether the service is well, and trying failed jobs again."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.management import CommandError
from django.db import DatabaseError, InterfaceError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from diabetesapp import database
from predictor.actions import results, status, training
from predictor.models import Comparison, Import, TrainingRun, Upload, queues

from .access import StaffRequest, administrators_only, find_assessment

MOST_LISTED = 20


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"up": True})


@login_not_required
@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    """A form can be saved, and urgent advice given, with no worker and no broker. So only the database counts."""
    try:
        current = database.is_current()
    except CommandError, DatabaseError, InterfaceError:
        current = False
    return JsonResponse({"ready": current}, status=200 if current else 503)


@administrators_only
def page(request: StaffRequest) -> HttpResponse:
    context = {
        "status": status.read(),
        "results": queues.failed_results()[:MOST_LISTED],
        "runs": queues.failed_lately(TrainingRun)[:MOST_LISTED],
        "comparisons": queues.failed_lately(Comparison).select_related("candidate", "against")[:MOST_LISTED],
        "imports": queues.failed_lately(Import).select_related("clinic")[:MOST_LISTED],
        "uploads": queues.failed_lately(Upload)[:MOST_LISTED],
    }
    return render(request, "staff/status.html", context)


@administrators_only
@require_POST
def retry(request: StaffRequest) -> HttpResponse:
    """The button names one job, or else it is for every failed assessment."""
    failed = queues.failed_results()
    try:
        job_id = UUID(request.POST["job"]) if "job" in request.POST else None
    except ValueError:
        raise Http404 from None
    if not job_id:
        count = sum(results.retry(result=result, by=request.user) for result in failed)
    elif result := failed.filter(pk=job_id).first():
        count = results.retry(result=result, by=request.user)
    else:
        job = TrainingRun.objects.filter(pk=job_id).first() or Comparison.objects.filter(pk=job_id).first()
        count = bool(job and training.retry(job=job, by=request.user))
    if count:
        messages.success(request, f"Trying {'it' if count == 1 else f'{count} assessments'} again.")
    else:
        messages.error(request, "Nothing was retried: it has been retried already, or the same work is under way.")
    return redirect("status")


@require_POST
def retry_scoring(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    assessment = find_assessment(request, assessment_id)
    results.retry(result=assessment.result, by=request.user)
    return redirect("assessment", assessment.pk)
