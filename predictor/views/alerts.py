"""The flag for unacknowledged urgent results, which every staff page carries."""

from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.functional import SimpleLazyObject

from predictor.clinical.terms import Urgency
from predictor.models import Patient, User

from . import sessions
from .access import StaffRequest


def _waiting(user: object) -> dict[str, Any]:
    if not isinstance(user, User):
        return {}
    counts = dict(Patient.objects.visible_to(user).alerted().values_list("alert_rank").annotate(n=Count("*")))
    emergency, today = (counts.get(urgency.rank, 0) for urgency in (Urgency.EMERGENCY, Urgency.TODAY))
    return {"emergency": emergency, "today": today, "total": emergency + today, "version": f"{emergency}-{today}"}


def for_every_page(request: HttpRequest) -> dict[str, Any]:
    """A context processor. Only a page that shows the flag runs its query."""
    return {
        "admitted": SimpleLazyObject(lambda: sessions.is_admitted(request)),
        "alerts": SimpleLazyObject(lambda: _waiting(request.user)),
        "watching": SimpleLazyObject(lambda: _waiting(sessions.watcher(request))),
        "idle_minutes": settings.IDLE_MINUTES,
    }


def flag(request: StaffRequest) -> HttpResponse:
    return _flag(request, _waiting(request.user), signed_out=False)


@login_not_required
def after_sign_out(request: HttpRequest) -> HttpResponse:
    """Staff leave the worklist open to see what is urgent. When its session runs out, the sign-in page takes over."""
    if waiting := _waiting(request.user if sessions.is_admitted(request) else sessions.watcher(request)):
        return _flag(request, waiting, signed_out=True)
    return render(request, "account/watch_ended.html")


def _flag(request: HttpRequest, waiting: dict[str, Any], signed_out: bool) -> HttpResponse:
    if request.GET.get("shown") == waiting["version"]:
        return HttpResponse(status=204)
    return render(request, "staff/alerts.html", {"alerts": waiting, "signed_out": signed_out})
