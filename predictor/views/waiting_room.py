"""Ways for a clinic's people to reach the form: the link, a poster and a tablet."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from . import tablet
from .access import StaffRequest, site_address


def ways_in(request: StaffRequest) -> HttpResponse:
    context = {"site": site_address(request), "is_a_tablet": tablet.start_page(request)}
    return render(request, "staff/ways_in.html", context)


def poster(request: StaffRequest, clinic_id: UUID) -> HttpResponse:
    clinic = get_object_or_404(request.user.clinics, pk=clinic_id)
    return render(request, "staff/poster.html", {"clinic": clinic, "address": site_address(request) + clinic.form_path})


@require_POST
def start_tablet(request: StaffRequest, clinic_id: UUID) -> HttpResponse:
    clinic = get_object_or_404(request.user.clinics, pk=clinic_id)
    response = redirect(clinic.form_path)
    tablet.begin(request, response, clinic)
    return response


@require_POST
def stop_tablet(request: StaffRequest) -> HttpResponse:
    messages.success(request, "This device is no longer in tablet mode.")
    response = redirect("ways_in")
    response.delete_cookie(tablet.CLINIC)
    return response
