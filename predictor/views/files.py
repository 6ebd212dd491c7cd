"""Importing a clinic's list, and exporting one."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from predictor.actions import imports
from predictor.actions.audit import audit
from predictor.clinical.catalogue import AGE, SCREENING
from predictor.exchange.patient_list import TARGETS, WORDS, Choices
from predictor.exchange.sheets import MOST_BYTES
from predictor.exchange.table import MOST_ROWS
from predictor.exchange.writing import TYPES
from predictor.forms import files, searches
from predictor.forms.files import IGNORE, TOO_LARGE, ChoicesForm, ExportForm, ImportForm
from predictor.models import Import

from .access import StaffRequest, posted

RECENT, PROBLEMS_SHOWN = 10, 20
MOVED_ON = "Nothing was done, because this import had changed since the page was opened. Here is how it stands."


def upload(request: StaffRequest) -> HttpResponse:
    form = ImportForm(posted(request), request.FILES or None, request.user)
    if form.is_valid():
        return redirect("import", form.receive().pk)
    context = {
        "form": form,
        "recent": Import.objects.visible_to(request.user)[:RECENT],
        "fields": [field for field in SCREENING.fields if field.name != AGE],
        "most_rows": MOST_ROWS,
        "most_bytes": MOST_BYTES,
        "too_large": TOO_LARGE,
    }
    return render(request, "files/upload.html", context, status=400 if form.errors else 200)


def template(request: StaffRequest, clinic_id: UUID, kind: str) -> HttpResponseBase:
    return files.template(get_object_or_404(request.user.clinics, pk=clinic_id), kind)


def _find(request: StaffRequest, import_id: UUID) -> Import:
    return get_object_or_404(Import.objects.visible_to(request.user), pk=import_id)


def one(request: StaffRequest, import_id: UUID) -> HttpResponse:
    job = _find(request, import_id)
    form = ChoicesForm(None, job.clinic, initial=job.choices)
    if "cancel" in request.POST:
        imports.cancel(job=job, by=request.user)
        return redirect("import", job.pk)
    if request.method == "POST":
        form = ChoicesForm(request.POST.dict() | {"columns": _corrections(request, job)}, job.clinic)
        if form.is_valid():
            _act(request, job, form.choices(job))
            return redirect("import", job.pk)
    context: dict[str, Any] = {"job": job, "form": form, "unexplained": job.unexplained.count()}
    if job.in_preview or (job.finished_at and job.rejected):
        context["problems"] = list(job.rejects.defer("cells")[:PROBLEMS_SHOWN])
        context["urgent_problems"] = job.rejects.filter(urgency_rank__gt=0).count()
        if not request.htmx or job.in_preview:
            audit(request.user, "viewed an import", job)
    context |= {"columns": _columns(request, job), "targets": TARGETS, "ignore": IGNORE}
    return render(request, "files/import.html", context, status=400 if form.errors else 200)


def _columns(request: StaffRequest, job: Import) -> list[dict[str, Any]]:
    """Those that need an answer come first, and empty ones are left out."""
    shown = [
        column
        | {
            "input": (name := f"column_{place}"),
            "chosen": request.POST.get(name, _as_drawn(column)),
            "words": WORDS.get(column["holds"], "Ignored"),
            "likely": {option: WORDS[option] for option in column["options"]},
        }
        for place, column in enumerate(job.columns)
        if column["examples"]
    ]
    return sorted(shown, key=lambda column: not column["question"])


def _as_drawn(column: dict[str, Any]) -> str:
    return column["holds"] or ("" if column["question"] else IGNORE)


def _corrections(request: StaffRequest, job: Import) -> dict[str, str]:
    chosen = ((column, request.POST.get(f"column_{place}", "")) for place, column in enumerate(job.columns))
    return {column["heading"]: holds for column, holds in chosen if holds and holds != _as_drawn(column)}


def _act(request: StaffRequest, job: Import, choices: Choices) -> None:
    """Nothing is stored by a reading of the file whose preview has not been seen."""
    if request.POST.get("seen") != str(job.claim):
        done = False
    elif "start" in request.POST and choices == Choices(**job.choices):
        done = imports.confirm(job=job, by=request.user)
    elif (done := imports.check_again(job=job, choices=choices, by=request.user)) and "start" in request.POST:
        messages.success(request, "You changed how the file is read, so it is checked again first.")
    if not done and not job.confirmed:  # a second click on Import is no news
        messages.error(request, MOVED_ON)


def rejected_rows(request: StaffRequest, import_id: UUID, kind: str) -> HttpResponseBase:
    if not (job := _find(request, import_id)).rejects.exists():
        raise Http404
    return files.rejected_rows(job, kind, request.user)


def export(request: StaffRequest) -> HttpResponseBase:
    """The filters are in the address, and the choices in the form."""
    form = ExportForm(searches.opened(request.GET) | request.POST.dict(), request.user)
    if form.is_valid() and (kind := request.POST.get("kind")) in TYPES:
        try:
            return form.download(str(kind))
        except ValidationError as error:
            form.add_error(None, error)
    context: dict[str, Any] = {"form": form}
    if not form.errors:
        chosen = ((field.label, dict(field.field.choices).get(field.data)) for field in form.choices if field.data)  # type: ignore[attr-defined]
        context |= {"count": form.worklist().patients.count(), "filters": list(chosen)}
    return render(request, "files/export.html", context, status=400 if form.errors else 200)
