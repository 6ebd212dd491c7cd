"""Who is who: a patient's details, likely duplicates and merging."""

from collections.abc import Sequence
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from predictor.actions import corrections, duplicates, merging
from predictor.actions.audit import audit, audit_each, audit_list
from predictor.forms import searches
from predictor.forms.identity import DetailsForm
from predictor.models import Duplicate, Patient

from .access import StaffRequest, find_patient, posted

PAIRS, FOUND = 25, 20


def details(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    patient = find_patient(request, patient_id)
    if patient.pk != patient_id:  # what was typed is about a record that has since been merged
        return redirect("details", patient.pk)
    form = DetailsForm(posted(request), patient)
    if form.is_valid():
        corrections.change_details(patient=patient, details=form.details, by=request.user)
        messages.success(request, "Saved. Any earlier details stay on the timeline.")
        return redirect("patient", patient.pk)
    audit(request.user, "viewed a patient", patient)
    return render(request, "staff/details.html", {"patient": patient, "form": form})


def likely_duplicates(request: StaffRequest) -> HttpResponse:
    pairs = Duplicate.objects.filter(Patient.objects.visible_to(request.user).own("later"), dismissed=False)
    pairs = pairs.select_related("earlier", "later").order_by("-created_at", "pk")
    page = Paginator(pairs, PAIRS).get_page(request.GET.get("page"))
    audit_list(request.user, (one for pair in page for one in (pair.earlier, pair.later)))
    return render(request, "staff/duplicates.html", {"page": page})


def find_to_merge(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    patient, typed = find_patient(request, patient_id), searches.opened(request.GET)["q"]
    if request.method == "POST":
        return redirect(searches.address_of(request))
    others = Patient.objects.visible_to(request.user).filter(clinic=patient.clinic).exclude(pk=patient.pk)
    found = others.matching(typed).order_by("name", "pk")[:FOUND] if typed else []
    audit(request.user, "viewed a patient", patient)
    audit_list(request.user, found, searched=bool(typed))
    return render(
        request, "staff/find_to_merge.html", {"patient": patient, "typed": typed, "found": found, "most": FOUND}
    )


def merge(request: StaffRequest, patient_id: UUID, other_id: UUID) -> HttpResponse:
    pair = sorted((find_patient(request, pk) for pk in (patient_id, other_id)), key=lambda one: one.created_at)
    first, second = pair
    if first.clinic_id != second.clinic_id:
        raise Http404
    if first == second:
        messages.success(request, "These are now one record.")
        return redirect("patient", first.pk)
    if "different" in request.POST:
        duplicates.dismiss(one=first, other=second, by=request.user)
        messages.success(request, "They will not be offered as duplicates again.")
        return redirect("patient", patient_id)
    if keep := next((one for one in pair if str(one.pk) == request.POST.get("keep")), None):
        if {first.pk, second.pk} == {patient_id, other_id} and merging.merge(
            keep=keep, other=second if keep == first else first, by=request.user
        ):
            messages.success(request, "Merged. Everything from both records is here.")
            return redirect("patient", keep.pk)
        messages.error(request, "One of these was merged with a third record in the meantime. Check them again.")
        return redirect("merge", first.pk, second.pk)
    audit_each(request.user, "viewed a patient", pair)
    sexes = [one.history(one.clinic.now()).held().choice("sex") for one in pair]
    compared: dict[str, Sequence[object]] = {
        "dates of birth": [one.date_of_birth for one in pair],
        "record numbers": [one.record_number for one in pair],
        "sexes": sexes,
    }
    differences = [name for name, (one, other) in compared.items() if one and other and one != other]
    context = {"pair": zip(pair, sexes, strict=True), "differences": differences, "opened_from": patient_id}
    return render(request, "staff/merge.html", context)
