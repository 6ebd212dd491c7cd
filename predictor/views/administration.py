"""The administrator's pages for clinics and staff."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from predictor.actions import accounts
from predictor.forms.accounts import ClinicForm, StaffForm
from predictor.models import Clinic

from .access import StaffRequest, administrators_only, site_address


@administrators_only
def clinics(request: StaffRequest) -> HttpResponse:
    context = {"clinics": Clinic.objects.prefetch_related("staff"), "site": site_address(request)}
    return render(request, "staff/clinics.html", context)


@administrators_only
def add_clinic(request: StaffRequest) -> HttpResponse:
    form = ClinicForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        clinic = accounts.add_clinic(clinic=form.save(commit=False), by=request.user)
        messages.success(request, f"Added {clinic}.")
        return redirect("clinics")
    return render(request, "staff/simple_form.html", {"title": "Add a clinic", "forms": [form], "button": "Add"})


@administrators_only
def change_clinic(request: StaffRequest, clinic_id: UUID) -> HttpResponse:
    clinic = get_object_or_404(Clinic, pk=clinic_id)
    form = ClinicForm(request.POST if request.method == "POST" else None, instance=clinic)
    if form.is_valid():
        accounts.change_clinic(clinic=form.save(commit=False), by=request.user)
        messages.success(request, f"Saved {clinic}. Results that are already stored have not changed.")
        return redirect("clinics")
    return render(request, "staff/simple_form.html", {"title": "Change a clinic", "forms": [form], "button": "Save"})


@administrators_only
def add_staff(request: StaffRequest) -> HttpResponse:
    form = StaffForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        user = accounts.add_staff(user=form.save(commit=False), clinics=form.cleaned_data["works_in"], by=request.user)
        messages.success(request, f"Added {user}. Ask them to change their password when they sign in.")
        return redirect("clinics")
    return render(request, "staff/simple_form.html", {"title": "Add staff", "forms": [form], "button": "Add"})
