"""The administrator's pages for comparing, activating and monitoring models."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from predictor.actions import trained_models
from predictor.actions.trained_models import Refused
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.retraining import OFFERS, Depth, Verdict
from predictor.clinical.terms import Band
from predictor.clinical.traits import SUBGROUPS
from predictor.forms.lists import ClinicChoice
from predictor.models import Comparison, Patient, Status, TrainedModel, TrainingRun, Upload, monitoring
from predictor.models.patients import PatientQuerySet

from . import training_plots
from .access import StaffRequest, administrators_only
from .training import FILE_LIMIT

RECENT_RUNS = 5
BY_GROUP = (("AUC", "auc", 2), ("Missed", "missed", 0), ("Found ÷ predicted", "observed_over_expected", 2))


@administrators_only
def models(request: StaffRequest) -> HttpResponse:
    stored, groups = list(TrainedModel.objects.all()), []
    latest = Comparison.objects.filter(Q(against__active=True) | Q(verdict=Verdict.WORSE)).order_by("created_at")
    comparisons = {one.candidate_id: one for one in latest}
    for questionnaire in QUESTIONNAIRES.values():
        own = [model for model in stored if model.form is questionnaire]
        earlier = [model for model in own if model.activated_at and not model.active and model.runs]
        groups.append({
            "questionnaire": questionnaire,
            "active": next((model for model in own if model.active), None),
            "previous": max(earlier, key=lambda model: model.activated_at, default=None),
            "others": [(model, comparisons.get(model.pk)) for model in own if not model.active],
        })  # fmt: skip
    runs = list(TrainingRun.objects.select_related("requested_by")[:RECENT_RUNS])
    upload = Upload.objects.filter(questionnaire="").first()
    context = {
        "groups": groups,
        "runs": runs,
        "upload": upload,
        "never_used": set(TrainedModel.objects.never_used().values_list("pk", flat=True)),
        **FILE_LIMIT,
    }
    context |= _watch(TrainedModel.objects.in_use(SCREENING.name).first(), Patient.objects.all())
    context["busy"] = any(job and job.is_open for job in (upload, *runs, *comparisons.values()))
    return render(request, "models/models.html", context)


def _watch(model: TrainedModel | None, patients: PatientQuerySet) -> dict[str, Any]:
    if not (model and model.runs):
        return {}
    return {"outcomes": monitoring.outcomes(patients, model)}


@administrators_only
def monitor(request: StaffRequest) -> HttpResponse:
    form, model = ClinicChoice(request.GET, request.user), TrainedModel.objects.in_use(SCREENING.name).first()
    form.fields["clinic"].choices = [("", "Every clinic"), *form.fields["clinic"].choices[1:]]  # type: ignore[attr-defined]
    patients = Patient.objects.all()
    if form.is_valid() and form.cleaned_data["clinic"]:
        patients = patients.visible_to(request.user, form.clinics)
    if context := _watch(model, patients):
        assert model
        selection = monitoring.selection(patients)
        drift = selection.drift(model)
        context |= {
            "selection": selection,
            "drift": drift,
            "drifted": [difference for difference, clear in drift if clear],
            "plot": training_plots.outcomes(context["outcomes"]),
            "fewest": {"shown": monitoring.FEWEST_TO_SHOW, "cases": OFFERS[Depth.RECALIBRATE].fewest},
        }
    return render(request, "models/monitor.html", context | {"form": form, "model": model})


@administrators_only
def one(request: StaffRequest, model_id: UUID) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=model_id)
    # The active model shows the comparison on which it was chosen.
    comparison = model.comparisons.filter(status=Status.DONE).first() if model.active else model.comparison()
    context: dict[str, Any] = {"model": model, "comparison": comparison}
    context["never_used"] = TrainedModel.objects.never_used().filter(pk=model.pk).exists()
    if comparison and comparison.status == Status.DONE:
        context |= _side_by_side(comparison)
    return render(request, "models/compare.html", context)


def _side_by_side(comparison: Comparison) -> dict[str, Any]:
    report, pair = comparison.report, (comparison.candidate, comparison.against)
    names = ["This model", "Active model" if comparison.against.active else "Earlier model"]
    sides = [side | {"name": name, "model": one} for side, name, one in zip(report["sides"], names, pair, strict=True)]
    groups = [{group["group"]: group for group in side["groups"]} for side in sides]
    columns = [
        (f"{title}, {name.lower()}", side, key, places)
        for title, key, places in BY_GROUP
        for name, side in zip(names, groups, strict=True)
    ]
    counts = report["bands"]["counts"] if report["bands"] else []
    moves = [(old - new, people) for old, row in enumerate(counts) for new, people in enumerate(row)]
    return {
        "report": report,
        "sides": sides,
        "plots": training_plots.side_by_side(sides),
        "group_columns": [title for title, _, _, _ in columns],
        "groups": [
            (
                label,
                groups[0].get(label) or groups[1][label],
                [(title, side.get(label, {}).get(key), places) for title, side, key, places in columns],
            )
            for label in SUBGROUPS
            if any(label in side for side in groups)
        ],
        "dropped": [comparison.candidate.form.by_name[name].label for name in report["dropped"]],
        "bands": list(zip(Band, counts, strict=False)),
        "moved": {
            "up": sum(people for step, people in moves if step < 0),
            "down": sum(people for step, people in moves if step > 0),
            "of": sum(people for _, people in moves),
        },
        "dendrograms": training_plots.dendrograms(sides),
    }


@administrators_only
@require_POST
def activate(request: StaffRequest, model_id: UUID) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=model_id)
    try:
        trained_models.activate(model=model, by=request.user)
    except Refused as reason:
        messages.error(request, f"{model} was not activated. {reason}")
        return redirect("model", model.pk)
    messages.success(request, f"{model} now scores “{model.form.title}”. Stored results have not changed.")
    return redirect("models")


@administrators_only
@require_POST
def compare(request: StaffRequest, model_id: UUID) -> HttpResponse:
    try:
        trained_models.compare(model=get_object_or_404(TrainedModel, pk=model_id), by=request.user)
    except Refused as reason:
        messages.error(request, str(reason))
    return redirect("model", model_id)


@administrators_only
def delete(request: StaffRequest, model_id: UUID) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=model_id)
    if request.method != "POST":
        return render(request, "models/delete.html", {"model": model})
    try:
        trained_models.delete(model=model, by=request.user)
    except Refused as reason:
        messages.error(request, f"{model} was not deleted. {reason}")
    else:
        messages.success(request, f"Deleted {model}.")
    return redirect("models")


@administrators_only
def download(request: StaffRequest, model_id: UUID) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=model_id)
    return HttpResponse(trained_models.download(model=model, by=request.user), headers=model.download_headers)
