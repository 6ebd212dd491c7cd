"""Who is asking, and the addresses to give out."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django_htmx.middleware import HtmxDetails

from predictor.models import User


class PageRequest(HttpRequest):
    htmx: HtmxDetails


class StaffRequest(PageRequest):
    user: User  # LoginRequiredMiddleware has seen to it


def administrators_only(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: StaffRequest, **arguments: Any) -> HttpResponse:
        if not request.user.is_administrator:
            raise PermissionDenied
        return view(request, **arguments)

    return guarded


def site_address(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
