from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

Handler = Callable[[HttpRequest], HttpResponse]
TAKE_FILES = {"upload", "api_uploads", "imports", "api_imports"}


def private_pages(get_response: Handler) -> Handler:
    """Phones and clinic computers are shared, so no page stays in a browser's cache. None may ask for a device."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Cache-Control"] = "no-store"
        response["Permissions-Policy"] = "camera=(), microphone=(), geolocation=(), payment=(), usb=()"
        return response

    return middleware


class SmallBodies(MiddlewareMixin):
    """The server lets in a body as large as an upload. Django's own limit covers neither files nor DRF's JSON."""

    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        too_large = int(request.META.get("CONTENT_LENGTH") or 0) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if too_large and request.resolver_match and request.resolver_match.url_name not in TAKE_FILES:
            limit = f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20:g} MB"
            return JsonResponse({"detail": f"This request is over the limit of {limit}."}, status=413)
        return None
