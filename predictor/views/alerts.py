"""The flag for unacknowledged urgent results, which every staff page carries."""

from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.functional import SimpleLazyObject

from predictor.clinical.terms import Urgency
from predictor.models import Patient, User

from .access import StaffRequest


def _waiting(user: User) -> dict[str, Any]:
    counts = dict(Patient.objects.visible_to(user).alerted().values_list("alert_rank").annotate(n=Count("*")))
    emergency, today = (counts.get(urgency.rank, 0) for urgency in (Urgency.EMERGENCY, Urgency.TODAY))
    return {"emergency": emergency, "today": today, "total": emergency + today, "version": f"{emergency}-{today}"}


def for_every_page(request: HttpRequest) -> dict[str, Any]:
    """A context processor. Only a page that shows the flag runs its query."""
    return {"alerts": SimpleLazyObject(lambda: _waiting(request.user) if isinstance(request.user, User) else {})}


def flag(request: StaffRequest) -> HttpResponse:
    waiting = _waiting(request.user)
    if request.GET.get("shown") == waiting["version"]:
        return HttpResponse(status=204)
    return render(request, "staff/alerts.html", {"alerts": waiting})
