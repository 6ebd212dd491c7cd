"""Tablet mode: a browser that people take turns with, and that keeps nothing of the last one."""

from uuid import UUID

from django.conf import settings
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from predictor.actions import links
from predictor.models import Clinic, ResultLink

CLINIC, LAST_RESULT = "tablet", "tablet_result"  # cookies
YEAR = 365 * 24 * 3600


def _set(response: HttpResponse, name: str, value: str) -> None:
    response.set_signed_cookie(
        name, value, max_age=YEAR, secure=bool(settings.PUBLIC_URL), httponly=True, samesite="Lax"
    )


def begin(request: HttpRequest, response: HttpResponse, clinic: Clinic) -> None:
    logout(request)
    _set(response, CLINIC, clinic.code)


def start_page(request: HttpRequest) -> str:
    """Empty outside tablet mode."""
    code = request.get_signed_cookie(CLINIC, "")
    return reverse("phone_form", args=[code]) if code else ""


def remember(request: HttpRequest, response: HttpResponse, link: ResultLink) -> None:
    if start_page(request):  # by its assessment, since the link's own ID is a secret
        _set(response, LAST_RESULT, str(link.assessment_id))


def clear(request: HttpRequest) -> None:
    """For the next person: the last result closes, and so does any session that staff left open."""
    if start_page(request):
        logout(request)
        if last := request.get_signed_cookie(LAST_RESULT, ""):
            for link in ResultLink.objects.filter(assessment=UUID(last), open_until__isnull=False):
                links.close(link=link)
