"""Who is asking, what they may see, and the addresses to give out."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from allauth.account.internal.flows.reauthentication import is_reauthentication_required
from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django_htmx.middleware import HtmxDetails

from predictor.models import Assessment, Entry, Patient, User


class PageRequest(HttpRequest):
    htmx: HtmxDetails


class StaffRequest(PageRequest):
    user: User  # LoginRequiredMiddleware has seen to it
    patients_found: tuple[UUID, ...]


def administrators_only(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: StaffRequest, **arguments: Any) -> HttpResponse:
        if not request.user.is_administrator:
            raise PermissionDenied
        return view(request, **arguments)

    return guarded


def recently_signed_in(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Asks for the password unless it was given in the last few minutes, and then comes back with a GET.

    allauth's own decorator would keep what was posted in the session, and that may name a patient.
    """

    @wraps(view)
    def guarded(request: StaffRequest, **arguments: Any) -> HttpResponse:
        if is_reauthentication_required(request, app="predictor"):
            return redirect_to_login(request.get_full_path(), "account_reauthenticate")
        return view(request, **arguments)

    return guarded


def find_patient(request: StaffRequest, patient_id: UUID) -> Patient:
    """Or the record that it has been merged into."""
    found = get_object_or_404(Patient.objects.visible_to(request.user).select_related("clinic"), pk=patient_id)
    _note(request, found.pk)
    return found.current


def find_assessment(request: StaffRequest, assessment_id: UUID) -> Assessment:
    found = get_object_or_404(Assessment.objects.visible_to(request.user), pk=assessment_id)
    _note(request, found.patient_id)
    return found


def find_entry(request: StaffRequest, entry_id: UUID) -> Entry:
    found = get_object_or_404(Entry, Patient.objects.visible_to(request.user).own(), pk=entry_id)
    _note(request, found.patient_id)
    return found


def _note(request: StaffRequest, patient_id: UUID) -> None:
    request.patients_found = (*getattr(request, "patients_found", ()), patient_id)


def erased_meanwhile(request: HttpRequest) -> HttpResponse | None:
    """For a view that has failed. An erasure can come between finding a patient and any later statement."""
    found = set(getattr(request, "patients_found", ()))
    if Patient.objects.filter(pk__in=found).count() < len(found):
        return render(request, "privacy/erased.html", status=404)
    return None


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def site_address(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
