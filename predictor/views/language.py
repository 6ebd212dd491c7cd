"""Patients' pages are in their browser's language until they switch. Staff pages are in English."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.views import csrf, defaults

from . import outages


def switched_to(request: HttpRequest) -> str:
    """A choice travels in the page and its address. So a shared device does not hand it to the next person."""
    asked = request.POST.get("switch") or request.POST.get("lang") or request.GET.get("lang", "")
    return asked if asked in dict(settings.LANGUAGES) else ""


def keeping_language(request: HttpRequest, path: str) -> str:
    return f"{path}?lang={code}" if (code := switched_to(request)) else path


def in_their_language(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def translated(request: HttpRequest, *others: Any, **arguments: Any) -> HttpResponse:
        with translation.override(code := switched_to(request) or translation.get_language_from_request(request)):
            response = view(request, *others, **arguments)
        response["Content-Language"] = code
        return response

    return translated


not_found = in_their_language(defaults.page_not_found)
server_error = in_their_language(outages.server_error)
out_of_date = in_their_language(csrf.csrf_failure)
