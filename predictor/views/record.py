"""A patient's record, and what a clinician does there."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from predictor.actions import assessments, links, patients
from predictor.actions.audit import audit
from predictor.clinical import advice, changes
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, FROM_STAFF, ON_THE_PHONE, SCREENING
from predictor.clinical.glycaemia import above_target
from predictor.clinical.questionnaires import RESEARCH
from predictor.clinical.urgency import RULES
from predictor.forms.staff import ResearchForm, ResultsForm, StaffEntry
from predictor.models import Assessment, Patient, TrainedModel

from . import research
from .access import StaffRequest, site_address
from .values import graded_on, rows


def patient(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    found = _patient(request, patient_id)
    return _show(
        request, found, found.standing().last() or found.research().first() or found.assessments.latest("number")
    )


def assessment(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    found = _assessment(request, assessment_id)
    return _show(request, found.patient, found)


def add_results(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    found = _patient(request, patient_id)
    form = ResultsForm(request.POST if request.method == "POST" else None, found)
    if _saved(request, form):
        return redirect("patient", found.pk)
    return render(request, "staff/add_results.html", {"patient": found, "form": form})


def add_research(request: StaffRequest, patient_id: UUID, questionnaire: str) -> HttpResponse:
    found = _patient(request, patient_id)
    if questionnaire not in RESEARCH:
        raise Http404
    form = ResearchForm(request.POST if request.method == "POST" else None, found, RESEARCH[questionnaire])
    if saved := _saved(request, form):
        return redirect("assessment", saved.pk)
    model = TrainedModel.objects.filter(questionnaire=questionnaire, active=True).first()
    return render(request, "staff/add_research.html", {"patient": found, "form": form, "model": model})


def _saved(request: StaffRequest, form: StaffEntry) -> Assessment | None:
    if not form.is_valid():
        audit(request.user, "viewed a patient", form.patient)
        return None
    return assessments.submit(
        patient=form.patient,
        answers=form.answers,
        request=assessments.Request(Assessment.Source.STAFF, form.fingerprint, request.user),
        questionnaire=form.questionnaire,
        measured_on=form.cleaned_data["measured_on"],
    )


@require_POST
def acknowledge(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    seen = _assessment(request, assessment_id)
    patients.acknowledge(seen=seen, by=request.user)
    return redirect("patient", seen.patient_id)


def mark_in_error(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    mistake = _assessment(request, assessment_id)
    if request.method != "POST":
        return render(request, "staff/mark_in_error.html", {"assessment": mistake, "brought": _brought(mistake)})
    if not assessments.mark_in_error(assessment=mistake, by=request.user):
        messages.error(request, "Nothing changed: only the latest assessment can be marked.")
    elif mistake.copied_to_id and mistake.patient.standing().filter(pk=mistake.copied_to_id).exists():
        messages.error(
            request, "Marked, but what it put on the record still counts: mark the later assessments, then that one."
        )
    else:
        messages.success(request, "Marked as entered in error. Its values no longer count.")
    return redirect("patient", mistake.patient_id)


@require_POST
def share(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    shared = _assessment(request, assessment_id)
    if shared.form.research:
        messages.error(request, "A research result is for staff only.")
    elif shared.patient.date_of_birth:
        links.create(assessment=shared, by=request.user)
    else:
        messages.error(request, "A result link asks for the date of birth, and this patient has none on record.")
    return redirect("assessment", shared.pk)


@require_POST
def revoke(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    shared = _assessment(request, assessment_id)
    links.revoke(assessment=shared, by=request.user)
    messages.success(request, "The links to this result no longer work.")
    return redirect("assessment", shared.pk)


def _patient(request: StaffRequest, patient_id: UUID) -> Patient:
    return get_object_or_404(Patient.objects.visible_to(request.user).select_related("clinic"), pk=patient_id)


def _assessment(request: StaffRequest, assessment_id: UUID) -> Assessment:
    return get_object_or_404(Assessment.objects.visible_to(request.user), pk=assessment_id)


def _show(request: StaffRequest, patient: Patient, shown: Assessment) -> HttpResponse:
    if request.htmx and shown.result.is_open:
        return HttpResponse(status=204)
    audit(request.user, "viewed a patient", patient)
    outcome, answers = shown.result.outcome, shown.answers
    every = list(patient.assessments.select_related("result", "created_by").defer("result__chart").order_by("-number"))
    history = [one for one in every if not one.form.research]
    unseen = [a for a in history if a.number > patient.acknowledged_through and not a.in_error_at]
    context: dict[str, Any] = {
        "patient": patient,
        "assessment": shown,
        "latest": next((a for a in history if not a.in_error_at), None),
        "alerted_by": next((a for a in unseen if patient.alert and a.alert_rank == patient.alert_rank), None),
        "result": shown.result,
        "outcome": outcome,
        "rules": [RULES[code] for code in outcome.rules],
        "graded_on": graded_on(shown),
        "research": [one for one in every if one.form.research],
        "research_forms": RESEARCH.values(),
    }
    if shown.form.research:
        return render(request, "staff/research.html", context | research.contents(shown))
    entered = Answers.from_json(shown.entered)
    context |= {
        "notes": list(advice.for_staff(answers, outcome, patient.clinic.now())),
        "above_target": above_target(answers),
        "comparisons": changes.shown(answers, outcome),
        "measurements": rows(answers, FROM_STAFF),
        "answers": rows(answers, [f for f in ON_THE_PHONE if f.name in answers or answers.asks(f)], blanks=True),
        "not_counted": rows(
            Answers({name: value for name, value in entered.items() if answers.get(name) != value}), SCREENING.fields
        ),
        "history": [(earlier, _brought(earlier)) for earlier in history],
        "links": [site_address(request) + link.path for link in shown.links.all() if link.works],
    }
    return render(request, "staff/record.html", context)


def _brought(assessment: Assessment) -> str:
    """A line that says what was new in an assessment."""
    entered = Answers.from_json(assessment.entered, assessment.form)
    shown = rows(entered, [field for field in assessment.form.fields if field.name != AGE])
    return f"{len(shown)} answers" if len(shown) > 5 else ", ".join(f"{row['label']} {row['shown']}" for row in shown)
