"""The administrator's pages for clinics."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from predictor.actions import accounts, mail
from predictor.forms.clinics import ClinicForm
from predictor.models import Clinic, User

from .access import StaffRequest, administrators_only, posted, site_address


@administrators_only
def clinics(request: StaffRequest) -> HttpResponse:
    context = {
        "clinics": [(clinic, mail.on_duty(clinic)) for clinic in Clinic.objects.all()],
        "staff": User.objects.prefetch_related("clinics", "authenticator_set").order_by("-is_active", "username"),
        "site": site_address(request),
        "mail": settings.MAIL_IS_SET_UP,
    }
    return render(request, "staff/clinics.html", context)


@administrators_only
def add_clinic(request: StaffRequest) -> HttpResponse:
    form = ClinicForm(posted(request))
    if form.is_valid():
        clinic = accounts.add_clinic(clinic=form.save(commit=False), by=request.user)
        messages.success(request, f"Added {clinic}.")
        return redirect("clinics")
    return render(request, "staff/clinic_form.html", {"title": "Add a clinic", "form": form})


@administrators_only
def change_clinic(request: StaffRequest, clinic_id: UUID) -> HttpResponse:
    clinic = get_object_or_404(Clinic, pk=clinic_id)
    form = ClinicForm(posted(request), clinic)
    if form.is_valid():
        accounts.change_clinic(clinic=form.save(commit=False), by=request.user)
        messages.success(request, f"Saved {clinic}. Results that are already stored have not changed.")
        return redirect("clinics")
    return render(request, "staff/clinic_form.html", {"title": "Change a clinic", "form": form})


@require_POST
@administrators_only
def test_mail(request: StaffRequest, clinic_id: UUID) -> HttpResponse:
    clinic = get_object_or_404(Clinic, pk=clinic_id)
    if not settings.MAIL_IS_SET_UP or not (to := mail.on_duty(clinic)):
        messages.error(request, "Nothing was sent. It needs EMAIL_URL, and a duty email for the clinic.")
        return redirect("clinics")
    try:
        mail.send(to, f"Test from {clinic}", "Urgent results will be reported to this address. This is only a test.")
    except OSError as error:
        messages.error(request, f"The mail server did not take it: {error}. Check EMAIL_URL and the address.")
    else:
        accounts.mail_works(clinic=clinic)
        messages.success(request, f"Sent to {', '.join(to)}. Check that it arrived.")
    return redirect("clinics")
