"""A patient's record, and what a clinician does there."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from predictor.actions import assessments, links, patients
from predictor.actions.audit import audit
from predictor.clinical import advice, changes
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import AGE, FROM_STAFF, ON_THE_PHONE, SCREENING
from predictor.clinical.fields import Field
from predictor.clinical.findings import urgency_despite_problems
from predictor.clinical.glycaemia import above_target
from predictor.clinical.outcome import Grade
from predictor.clinical.urgency import RULES
from predictor.forms.staff import ResultsForm
from predictor.models import Assessment, Patient

from .access import StaffRequest, site_address


def patient(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    found = _patient(request, patient_id)
    return _show(request, found, found.standing().last() or found.assessments.latest("number"))


def assessment(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    found = _assessment(request, assessment_id)
    return _show(request, found.patient, found)


def add_results(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    found = _patient(request, patient_id)
    form = ResultsForm(request.POST if request.method == "POST" else None, found)
    if form.is_valid():
        sending = assessments.Request(Assessment.Source.STAFF, f"{found.pk} {form.fingerprint}", request.user)
        assessments.submit(
            patient=found, answers=form.answers, request=sending, measured_on=form.cleaned_data["measured_on"]
        )
        return redirect("patient", found.pk)
    audit(request.user, "viewed a patient", found)
    urgency = urgency_despite_problems(form.whole, found.clinic.limits) if form.is_bound else None
    return render(request, "staff/add_results.html", {"patient": found, "form": form, "urgency": urgency})


@require_POST
def acknowledge(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    seen = _assessment(request, assessment_id)
    patients.acknowledge(seen=seen, by=request.user)
    return redirect("patient", seen.patient_id)


def mark_in_error(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    mistake = _assessment(request, assessment_id)
    if request.method != "POST":
        return render(request, "staff/mark_in_error.html", {"assessment": mistake, "brought": _brought(mistake)})
    if assessments.mark_in_error(assessment=mistake, by=request.user):
        messages.success(request, "Marked as entered in error. Its values no longer count.")
    else:
        messages.error(request, "Nothing changed: only the latest assessment can be marked.")
    return redirect("patient", mistake.patient_id)


@require_POST
def share(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    shared = _assessment(request, assessment_id)
    if shared.patient.date_of_birth:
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
    history = list(
        patient.assessments.select_related("result", "created_by").defer("result__chart").order_by("-number")
    )
    unseen = [a for a in history if a.number > patient.acknowledged_through and not a.in_error_at]
    grade = outcome.prediction.grade
    entered = Answers.from_json(shown.entered)
    context = {
        "patient": patient,
        "assessment": shown,
        "latest": next((a for a in history if not a.in_error_at), None),
        "alerted_by": next((a for a in unseen if patient.alert and a.alert_rank == patient.alert_rank), None),
        "result": shown.result,
        "outcome": outcome,
        "rules": [RULES[code] for code in outcome.rules],
        "notes": list(advice.for_staff(answers, outcome, patient.clinic.now())),
        "above_target": above_target(answers),
        "graded_on": _graded_on(answers, grade) if grade else [],
        "comparisons": changes.shown(answers, outcome),
        "measurements": _rows(answers, FROM_STAFF),
        "answers": _rows(answers, [f for f in ON_THE_PHONE if f.name in answers or answers.asks(f)], blanks=True),
        "not_counted": _rows(
            Answers({name: value for name, value in entered.items() if answers.get(name) != value}), SCREENING.fields
        ),
        "history": [(earlier, _brought(earlier)) for earlier in history],
        "links": [site_address(request) + link.path for link in shown.links.all() if link.works],
    }
    return render(request, "staff/record.html", context)


def _rows(answers: Answers, fields: list[Field] | tuple[Field, ...], blanks: bool = False) -> list[dict[str, object]]:
    return [
        {"label": field.label, "value": value, "shown": value.display(field) if value else ""}
        for field in fields
        if (value := answers.get(field.name)) or blanks
    ]


def _graded_on(answers: Answers, grade: Grade) -> list[dict[str, object]]:
    parts = ["past a fixed limit"] if grade.by_limit else ["pushes it up"] * grade.raising
    parts += ["does not push it up"] * (len(grade.fields) - len(parts)) + ["could change it"] * len(grade.unknown)
    rows = _rows(answers, [SCREENING.by_name[name] for name in (*grade.fields, *grade.unknown)], blanks=True)
    return [row | {"part": part} for row, part in zip(rows, parts, strict=True)]


def _brought(assessment: Assessment) -> str:
    """A line that says what was new in an assessment."""
    entered = Answers.from_json(assessment.entered)
    rows = _rows(entered, [field for field in SCREENING.fields if field.name != AGE])
    return f"{len(rows)} answers" if len(rows) > 5 else ", ".join(f"{row['label']} {row['shown']}" for row in rows)
