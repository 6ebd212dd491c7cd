"""Staff enter answers and results, and put them right."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from predictor.actions import assessments, corrections
from predictor.actions.audit import audit
from predictor.clinical.questionnaires import RESEARCH
from predictor.forms.phone import PhoneForm
from predictor.forms.staff import CorrectionForm, NewPatientForm, ResearchForm, ResultsForm, StaffEntry
from predictor.models import Assessment, TrainedModel

from .access import StaffRequest, find_assessment, find_patient, posted
from .timeline import brought

WITHDRAWN = "Nothing changed: that assessment had already been corrected or marked as entered in error."


def new_patient(request: StaffRequest, clinic_id: UUID) -> HttpResponse:
    clinic = get_object_or_404(request.user.clinics, pk=clinic_id)
    form, terms = NewPatientForm(posted(request), clinic), PhoneForm({}, clinic)
    consent = f"{terms.agreed_to}\nAgreed with a member of staff."
    sending = assessments.Request(Assessment.Source.STAFF, form.fingerprint, request.user, consent=consent)
    if saved := sending.already_stored() or (form.is_valid() and _submit(form, sending)):
        return redirect("patient", saved.patient_id)
    return render(request, "staff/new_patient.html", {"form": form, "clinic": clinic, "terms": terms})


def add_results(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    patient = find_patient(request, patient_id)
    form = ResultsForm(posted(request), patient)
    if _saved(request, form):
        return redirect("patient", patient.pk)
    return render(request, "staff/add_results.html", {"patient": patient, "form": form})


def add_research(request: StaffRequest, patient_id: UUID, questionnaire: str) -> HttpResponse:
    patient = find_patient(request, patient_id)
    if questionnaire not in RESEARCH:
        raise Http404
    form = ResearchForm(posted(request), patient, RESEARCH[questionnaire])
    if saved := _saved(request, form):
        return redirect("assessment", saved.pk)
    model = TrainedModel.objects.filter(questionnaire=questionnaire, active=True).first()
    return render(request, "staff/add_research.html", {"patient": patient, "form": form, "model": model})


def _saved(request: StaffRequest, form: StaffEntry) -> Assessment | None:
    if not form.is_valid():
        audit(request.user, "viewed a patient", form.patient)
        return None
    return _submit(form, assessments.Request(Assessment.Source.STAFF, form.fingerprint, request.user))


def _submit(form: StaffEntry, sending: assessments.Request) -> Assessment:
    return assessments.submit(
        patient=form.patient,
        answers=form.answers,
        request=sending,
        questionnaire=form.questionnaire,
        measured_on=form.cleaned_data["measured_on"],
    )


def correct(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    original = find_assessment(request, assessment_id)
    if not original.can_be_corrected:
        messages.error(request, WITHDRAWN if original.in_error_at else "That has no answers to correct.")
        return redirect("patient", original.patient_id)
    form = CorrectionForm(posted(request), original)
    if not form.is_valid():
        audit(request.user, "viewed a patient", original.patient)
        return render(request, "staff/correct.html", {"patient": original.patient, "form": form})
    if corrections.correct(assessment=original, entered=form.corrected(), by=request.user):
        messages.success(request, "Corrected. The original stays on the timeline, and links to it no longer work.")
    else:
        messages.error(request, WITHDRAWN)
    return redirect("patient", original.patient_id)


def mark_in_error(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    mistake = find_assessment(request, assessment_id)
    if mistake.source == Assessment.Source.REVIEW:
        messages.error(request, "That brought no values of its own. Correct the assessment that did.")
    elif request.method != "POST":
        return render(request, "staff/mark_in_error.html", {"assessment": mistake, "brought": brought(mistake)})
    elif corrections.mark_in_error(assessment=mistake, by=request.user):
        messages.success(request, "Marked as entered in error. Its values no longer count.")
    else:
        messages.error(request, WITHDRAWN)
    return redirect("patient", mistake.patient_id)
