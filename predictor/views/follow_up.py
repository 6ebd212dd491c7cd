"""Staff record calls, notes and diagnoses."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from predictor.actions import follow_up
from predictor.actions.audit import audit
from predictor.clinical.advice import CONFIRMATION
from predictor.clinical.terms import Confirmation
from predictor.forms.follow_up import ContactForm, DiagnosisForm, NoteForm
from predictor.models import Patient

from .access import StaffRequest, find_entry, find_patient, posted
from .record import overview
from .tags import word
from .values import blood_tests

OVERTAKEN = "Nothing was recorded, because something new has come in for this patient. Read it, then record again."
RECENT = 3


def _way_back(request: StaffRequest, patient: Patient) -> str:
    asked = request.GET.get("next", "")
    ours = asked.startswith("/") and url_has_allowed_host_and_scheme(asked, allowed_hosts=None)
    return asked if ours else reverse("patient", args=[patient.pk])


def contact(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    patient = find_patient(request, patient_id)
    context = overview(patient)
    form = ContactForm(posted(request), patient.clinic.today(), len(context["every"]))
    if form.is_valid():
        given = {name: form.cleaned_data[name] for name in ("outcome", "on", "text", "seen")}
        try:
            entry = follow_up.record(patient=patient, by=request.user, key=form.entry_key(patient), **given)
        except follow_up.Overtaken:
            messages.error(request, OVERTAKEN)
            form = ContactForm(request.POST.dict() | {"seen": len(context["every"])}, form.today, 0)
        else:
            messages.success(request, f"Recorded: {word(entry.kind).lower()}.", extra_tags=str(entry.pk))
            return redirect(_way_back(request, patient))
    audit(request.user, "viewed a patient", patient)
    recent = patient.entries.filter(in_error_at=None).select_related("created_by", "merged").order_by("-created_at")
    context |= {"contact": form, "back": _way_back(request, patient), "recent": recent[:RECENT]}
    return render(request, "staff/contact.html", context)


def note(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    patient, form = find_patient(request, patient_id), NoteForm(posted(request))
    if not form.is_valid():
        audit(request.user, "viewed a patient", patient)
        return render(request, "staff/note.html", {"patient": patient, "form": form})
    follow_up.add_note(patient=patient, text=form.cleaned_data["text"], by=request.user, key=form.entry_key(patient))
    return redirect(reverse("patient", args=[patient.pk]) + "#timeline")


@require_POST
def undo(request: StaffRequest, entry_id: UUID) -> HttpResponse:
    entry = find_entry(request, entry_id)
    follow_up.undo(entry=entry, by=request.user)
    if entry.in_error_at:
        messages.success(request, "Undone. It stays on the timeline, marked as entered in error.")
    return redirect("patient", entry.patient_id)


@require_POST
def acknowledge(request: StaffRequest, patient_id: UUID, seen: int) -> HttpResponse:
    patient = find_patient(request, patient_id)
    if patient.pk == patient_id:  # a merge has numbered the assessments afresh
        follow_up.acknowledge(patient=patient, seen=seen, by=request.user)
    return redirect(_way_back(request, patient))


@require_POST
def assign(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    patient, chosen = find_patient(request, patient_id), request.POST.get("assignee", "")
    colleague = next((user for user in patient.clinic.staff.all() if str(user.pk) == chosen), None)
    if chosen and not colleague:
        messages.error(request, "That person no longer works in this clinic. Choose someone else.")
    else:
        follow_up.assign(patient=patient, to=colleague, by=request.user)
        messages.success(request, f"Assigned to {colleague or 'nobody'}.")
    return redirect("patient", patient.pk)


def diagnose(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    patient = find_patient(request, patient_id)
    context = overview(patient)
    latest = context["latest"]
    if patient.diagnosed_on or not latest:
        return redirect("patient", patient.pk)
    confirmation = latest.result.outcome.findings.confirmation
    form = DiagnosisForm(posted(request), confirmation not in (None, Confirmation.NEEDED), len(context["every"]))
    if form.is_valid():
        try:
            follow_up.diagnose(patient=patient, by=request.user, **form.cleaned_data)
        except follow_up.Overtaken:
            messages.error(request, OVERTAKEN)
            form.data = request.POST.dict() | {"seen": len(context["every"])}
        else:
            messages.success(request, "The diagnosis is recorded.")
            return redirect("patient", patient.pk)
    audit(request.user, "viewed a patient", patient)
    context |= {
        "form": form,
        "tests": blood_tests(context["standing"]),
        "verdict": CONFIRMATION.get(confirmation, "No result that still holds is in the diabetes range."),
    }
    return render(request, "staff/diagnose.html", context)
