"""The administrator's pages for starting a retraining and watching it."""

from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from predictor import installed
from predictor.actions import training, uploads
from predictor.actions.trained_models import Refused
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.retraining import OFFERS, Depth, Source
from predictor.forms.training import TOO_LARGE, TrainingPage, UploadForm
from predictor.models import TrainingRun, Upload
from predictor.models.holdings import Holdings
from predictor.models.jobs import OPEN

from . import training_plots
from .access import StaffRequest, administrators_only, posted

FILE_LIMIT = {"most_bytes": settings.MOST_UPLOAD_BYTES, "too_large": TOO_LARGE}


@administrators_only
def retrain(request: StaffRequest) -> HttpResponse:
    name = (posted(request) or request.GET).get("questionnaire") or SCREENING.name
    if name not in QUESTIONNAIRES:
        raise Http404
    form = TrainingPage(posted(request))
    if form.is_valid():
        try:
            return redirect("run", training.start(**form.cleaned_data, by=request.user).pk)
        except Refused as reason:
            form.add_error("data", str(reason))
    if form.is_bound and (run := _repeated(form)):
        return redirect("run", run.pk)
    holdings = Holdings.of(QUESTIONNAIRES[name])
    context = _choices(request, holdings) | FILE_LIMIT
    context |= {
        "form": form,
        "errors": [(field, "", message) for field, found in form.errors.items() for message in found],
        "questionnaires": QUESTIONNAIRES.values(),
        "open_run": TrainingRun.objects.filter(questionnaire=name, status__in=OPEN).first(),
        "upload_form": UploadForm(),
        "key": uuid4(),
    }
    return render(request, "models/retrain.html", context, status=400 if form.errors else 200)


def _repeated(form: TrainingPage) -> TrainingRun | None:
    """A second click may find that the first has already used up the file."""
    return TrainingRun.objects.filter(pk=form.cleaned_data["key"]).first() if form.cleaned_data.get("key") else None


def _choices(request: StaffRequest, holdings: Holdings) -> dict[str, Any]:
    """The page opens on what would serve best, so that one button is enough."""
    name, own = holdings.questionnaire.name, holdings.own
    too_few = bool(holdings.shortfall(Depth.RECALIBRATE, own))
    sources = [Source.PUBLIC, *own] if too_few else own
    offers = [
        {"depth": depth, "offer": offer, "closed": depth is not Depth.AFRESH and bool(holdings.shortfall(depth, own))}
        for depth, offer in OFFERS.items()
    ]
    asked = next((one["depth"] for one in offers if one["depth"] == request.GET.get("depth") and not one["closed"]), "")
    place = settings.DATASETS / installed.PUBLIC_DATA[name]
    return {
        "holdings": holdings,
        "counts": {source.value: held for source, held in holdings.counts.items()},
        "own": holdings.total(Depth.RECALIBRATE, own),
        "offers": offers,
        "too_few": too_few and OFFERS[Depth.RECALIBRATE].fewest,
        "recipes": installed.RECIPES,
        "data": request.POST.getlist("data") if request.POST else sources,
        "depth": request.POST.get("depth") or asked or holdings.advised(sources),
        "recipe": request.POST.get("recipe") or installed.USUAL_RECIPE[name],
        "public": {"place": place, "here": place.exists(), "by_hand": name == "lab_panel" and installed.LMCH_ADDRESS},
    }


@administrators_only
@require_POST
def upload(request: StaffRequest) -> HttpResponse:
    if (form := UploadForm(request.POST, request.FILES)).is_valid():
        uploads.receive(**form.details(), by=request.user)
    else:
        messages.error(request, " ".join(str(message) for found in form.errors.values() for message in found))
    return _back_to(form.cleaned_data.get("questionnaire", ""))


@administrators_only
@require_POST
def remove_upload(request: StaffRequest, upload_id: UUID) -> HttpResponse:
    found = Upload.objects.filter(pk=upload_id).first()
    if found and not uploads.remove(upload=found, by=request.user):
        messages.error(request, "A run is using that file. It is deleted when the run ends.")
    return _back_to(found.questionnaire if found else "")


def _back_to(questionnaire: str) -> HttpResponse:
    return redirect(reverse("retrain", query={"questionnaire": questionnaire}) if questionnaire else "models")


@administrators_only
def run(request: StaffRequest, run_id: UUID) -> HttpResponse:
    found = get_object_or_404(TrainingRun, pk=run_id)
    comparison = found.model.comparisons.last() if found.model else None
    context = {"run": found, "plots": training_plots.losses(found.curves), "comparison": comparison}
    return render(request, "models/run.html", context)


@administrators_only
@require_POST
def cancel(request: StaffRequest, run_id: UUID) -> HttpResponse:
    training.cancel(run=get_object_or_404(TrainingRun, pk=run_id), by=request.user)
    return redirect("run", run_id)
