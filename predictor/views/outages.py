"""What people are told when the database is down, locked or full. No page here needs it."""

import logging
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import uuid4

from django.core.cache import cache
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import get_language
from django.views import defaults

from predictor.clinical.advice import URGENT
from predictor.clinical.findings import urgency_despite_problems
from predictor.forms.phone import STAY, PhoneForm, carried_clinic

from . import tablet

OUTAGES = (OperationalError, InterfaceError, OSError)
RETRY_SECONDS = 30
logger = logging.getLogger(__name__)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles the error, whether a view or a middleware raised it."""
    for_a_script = request.path.startswith("/api/")
    if not isinstance(sys.exception(), OUTAGES):
        failed = {"detail": "Something went wrong. The service's log says what."}
        return JsonResponse(failed, status=500) if for_a_script else defaults.server_error(request)
    if for_a_script:
        return _try_later(JsonResponse({"detail": "The database is down, busy or full. Send this again later."}))
    return _try_later(HttpResponse(render_to_string("503.html")))


def raise_unless_tries_are_counted() -> None:
    """Django's database cache hides a write that fails, and allauth then takes every try for one too many."""
    if not cache.add(probe := uuid4().hex, True):
        raise OperationalError("The database takes no writes, so tries cannot be counted")
    cache.delete(probe)


def too_many_tries(request: HttpRequest, wait: str = "a few minutes") -> HttpResponse:
    raise_unless_tries_are_counted()
    return render(request, "429.html", {"wait": wait}, status=429)


def keeping_answers(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """For a patient's form. In an outage their answers come back to them, with any urgent advice."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except OUTAGES:
            if "step" not in request.POST:
                raise
            logger.exception("A patient's form was not saved")
            return _try_later(_send_again(request))

    return guarded


def _send_again(request: HttpRequest) -> HttpResponse:
    data = request.POST.dict()
    form = PhoneForm(data, carried_clinic(data))
    urgency = urgency_despite_problems(form.answers, form.clinic.limits)
    context = {
        "hidden": form.as_sent | ({"lang": get_language()} if data.keys() & {"lang", "switch"} else {}),
        "go": STAY if "switch" in data else data.get("go", "next"),
        "clinic": form.clinic,
        "advice": URGENT[urgency] if urgency else None,
        "tablet": tablet.start_page(request),
    }
    return render(request, "patient/send_again.html", context)


def _try_later(response: HttpResponse) -> HttpResponse:
    response.status_code, response["Retry-After"] = 503, RETRY_SECONDS
    return response
