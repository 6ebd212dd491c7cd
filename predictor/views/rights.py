"""A patient's rights: a copy of everything held on them, and erasure."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from predictor.actions import erasure
from predictor.actions.audit import audit, audit_list
from predictor.forms.rights import ErasureForm, everything_held
from predictor.models import Duplicate

from .access import StaffRequest, administrators_only, find_patient, posted, recently_signed_in


@require_POST
def export(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    return everything_held(find_patient(request, patient_id), request.user)


@administrators_only
@recently_signed_in
def erase(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    patient = find_patient(request, patient_id)
    if patient.pk != patient_id:  # what was confirmed is a record that has since been merged
        return redirect("erase", patient.pk)
    aliases = list(patient.aliases.all())
    form = ErasureForm(posted(request), [patient, *aliases])
    if form.is_valid():
        erasure.erase(patient=patient, by=request.user)
        messages.success(request, "Erased. Backups and files that were made earlier still hold them.")
        return redirect("worklist")
    pairs = Duplicate.objects.offered_for(patient).select_related("earlier", "later")
    duplicates = [pair.later if pair.earlier == patient else pair.earlier for pair in pairs]
    audit(request.user, "viewed a patient", patient)
    audit_list(request.user, duplicates)
    context = {
        "patient": patient,
        "aliases": aliases,
        "duplicates": duplicates,
        "form": form,
        "assessments": patient.assessments.count(),
        "imports": erasure.open_imports(patient).count(),
        "uploads": erasure.labelled_uploads().count(),
        "runs": erasure.runs_on_uploads().count(),
    }
    return render(request, "privacy/erase.html", context, status=400 if form.errors else 200)
