"""The OpenAPI schema and its browsable pages. Neither holds anything of a clinic's, so neither needs a token."""

from functools import cache
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.csp import CSP
from django.views.decorators.csp import csp_override
from django.views.decorators.http import require_GET
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import OpenApiParameter, inline_serializer
from rest_framework import serializers

from predictor.exchange.writing import TYPES

IDEMPOTENT = OpenApiParameter(
    "Idempotency-Key", str, OpenApiParameter.HEADER, description="The same key and body again change nothing."
)
KIND = OpenApiParameter("kind", str, OpenApiParameter.PATH, enum=list(TYPES))
SPREADSHEET = {(200, kind.partition(";")[0]): bytes for kind in TYPES.values()}
ERROR = {
    "type": "object",
    "description": "A list of messages under each key that is wrong, or else `detail`.",
    "properties": {"detail": {"description": "Why, where it is about no one key."}},
    "additionalProperties": True,
}
ERRORS = {
    "400": "Nothing was stored. The errors are by field.",
    "401": "The token is missing, revoked or out of date.",
    "403": "It is for administrators.",
    "404": "There is no such thing in your clinics.",
    "409": "It cannot be done as things stand.",
    "413": "The request is too large.",
    "415": "The Content-Type is not one that this call takes.",
    "429": "Too many calls. Wait for `Retry-After` seconds.",
    "503": "The database is down, busy or full. Send it again after `Retry-After` seconds, with its `Idempotency-Key`.",
}
RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
FOR_ADMINISTRATORS, ONLY_WITH_A_BODY = "training", ("409", "413", "415")


@cache
def page_of(shape: type[serializers.Serializer]) -> serializers.Serializer:
    later = serializers.CharField(allow_null=True, help_text="The next page's address, or null on the last.")
    return inline_serializer(shape.__name__.replace("Serializer", "Page"), {"results": shape(many=True), "next": later})


def add_errors(result: dict[str, Any], **generation: object) -> dict[str, Any]:
    """A postprocessing hook, since every call fails in the same ways."""
    result["components"]["schemas"]["Error"] = ERROR
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operations in result["paths"].values():
        for method, operation in operations.items():
            for status, meaning in ERRORS.items():
                never = (status == "403" and FOR_ADMINISTRATORS not in operation["tags"]) or (
                    status in ONLY_WITH_A_BODY and method == "get"
                )
                if not never:
                    headers = {"headers": RETRY_AFTER} if "Retry-After" in meaning else {}
                    operation["responses"].setdefault(status, {"description": meaning, "content": content} | headers)
    return result


@cache
def _schema() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)


@login_not_required
@require_GET
def schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(_schema())


@login_not_required
@require_GET
@csp_override(settings.SECURE_CSP | {"img-src": [CSP.SELF, "data:"]})  # Swagger UI's icons
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api_docs.html")
