"""The administrator's pages for training and activating models."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from predictor.actions import training
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.forms.training import TrainingForm
from predictor.models import TrainedModel, TrainingRun
from predictor.models.jobs import OPEN

from .access import StaffRequest, administrators_only

CLEARLY_LOWER = 0.02  # of AUC


@administrators_only
def models(request: StaffRequest) -> HttpResponse:
    stored, runs = list(TrainedModel.objects.all()), TrainingRun.objects.all()
    groups = [(one, [model for model in stored if model.form is one]) for one in QUESTIONNAIRES.values()]
    context = {"groups": groups, "open_runs": runs.filter(status__in=OPEN), "run": runs.first(), "form": TrainingForm()}
    return render(request, "staff/models.html", context)


@administrators_only
@require_POST
def retrain(request: StaffRequest) -> HttpResponse:
    if (form := TrainingForm(request.POST)).is_valid():
        training.start(**form.cleaned_data, by=request.user)
    else:
        messages.error(request, "Choose a questionnaire and a recipe from the lists.")
    return redirect("models")


@administrators_only
def activate(request: StaffRequest, model_id: UUID) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=model_id)
    if request.method == "POST" or not model.runs:
        if training.activate(model=model, by=request.user):
            messages.success(request, f"{model} now scores “{model.form.title}”. Stored results have not changed.")
        else:
            messages.error(request, f"This version cannot run {model}. Train it again.")
        return redirect("models")
    now = TrainedModel.objects.filter(questionnaire=model.questionnaire, active=True).first()
    context = {"model": model, "now": now, "warnings": list(_warnings(model, now))}
    return render(request, "staff/activate.html", context)


def _warnings(model: TrainedModel, now: TrainedModel | None) -> Iterator[str]:
    about = model.metadata["about"]
    if now and (own := _auc(about)) < (other := _auc(now.metadata["about"])) - CLEARLY_LOWER:
        yield f"Its AUC is {own:.3f}, against the active model's {other:.3f}. It is likely to miss more cases."
    if not model.form.research and (worst := max(about.get("card", {}).get("wrong_way", {}).values(), default=0)):
        yield (
            f"For up to {worst:.1%} of people, a change for the worse, such as more weight, lowers the chance that it "
            "gives. Patients will see those chances and their reasons."
        )


def _auc(about: dict[str, Any]) -> float:
    figures = about["held_out"]
    return float(figures["tiers"]["phone"]["auc"] if "tiers" in figures else figures["auc"])
