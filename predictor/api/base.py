"""What every call has in common: who is asking, its errors, its limits and its pages."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast
from uuid import UUID, uuid4, uuid5

from django import forms
from django.conf import settings
from django.core.cache import caches
from django.core.exceptions import NON_FIELD_ERRORS
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.exceptions import APIException, NotFound, ParseError, ValidationError
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.throttling import UserRateThrottle
from rest_framework.views import APIView

from predictor.actions import follow_up, trained_models
from predictor.models import Patient, User
from predictor.models.worklist import MOST_COUNTED

from .fields import Strict

USUAL_PAGE, LARGEST_PAGE = 50, MOST_COUNTED


class Conflict(APIException):
    status_code = 409


class Calls(UserRateThrottle):
    """Counted in each web process, so that no call waits for a write, or fails with Redis."""

    scope, cache = "calls", caches["rates"]

    def get_rate(self) -> str:
        return f"{settings.API_CALLS_PER_MINUTE}/minute"


class Files(Calls):
    """Uploads and exports, each of which can take many seconds."""

    scope, CALLS_EACH = "files", 100

    def get_rate(self) -> str:
        return f"{max(settings.API_CALLS_PER_MINUTE // self.CALLS_EACH, 1)}/minute"


class Paging(Strict):
    cursor = serializers.CharField(required=False, help_text="From `next`.")
    limit = serializers.IntegerField(min_value=1, max_value=LARGEST_PAGE, default=USUAL_PAGE)


class NewestFirst(CursorPagination):
    ordering = ("-created_at", "pk")

    def decode_cursor(self, request: Request) -> Cursor | None:
        try:
            cursor = super().decode_cursor(request)
            if cursor and cursor.position is not None:
                serializers.DateTimeField().run_validation(cursor.position)
            return cursor
        except NotFound, ValidationError, OverflowError:
            raise ValidationError({"cursor": ["Take it from `next`, unchanged."]}) from None


class Call(APIView):
    throttle_classes: Sequence[type[Calls]] = (Calls,)

    @property
    def by(self) -> User:
        return cast(User, self.request.user)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # each call has one kind of answer

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, trained_models.Refused):
            exc = Conflict(str(exc))
        elif isinstance(exc, follow_up.Overtaken):
            exc = Conflict("The patient has a newer assessment, or their follow-up has ended. Read them again.")
        elif isinstance(exc, Patient.DoesNotExist):  # erased since the call found them
            exc = NotFound()
        elif isinstance(exc, forms.ValidationError):
            exc = ValidationError(serializers.as_serializer_error(exc))
        elif isinstance(exc, RecursionError):
            exc = ParseError("The JSON is nested too deeply.")
        return super().handle_exception(exc)

    def patient(self) -> Patient:
        """Or the record that it has been merged into."""
        visible = Patient.objects.visible_to(self.by).select_related("clinic")
        return get_object_or_404(visible, pk=self.kwargs["patient_id"]).current

    def body(self, shape: type[serializers.Serializer]) -> dict[str, Any]:
        return _valid(shape(data=self.request.data))

    def query(self, shape: type[serializers.Serializer]) -> dict[str, Any]:
        return _valid(shape(data=self.request.query_params.dict()))

    def page(self, rows: QuerySet[Any], asked: Mapping[str, Any], show: Callable[[list[Any]], Any]) -> Response:
        pages = NewestFirst()
        pages.page_size = asked["limit"]
        results = show(pages.paginate_queryset(rows, self.request) or [])
        return Response({"results": results, "next": pages.get_next_link()})

    def idempotency_key(self, about: UUID, body: object) -> UUID:
        """The same for the same user, key and body. With no key, it is new."""
        key = self.request.headers.get("Idempotency-Key")
        return uuid5(about, ascii((self.by.pk, self.request.path, key, body))) if key else uuid4()


class IsAdministrator(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        return isinstance(request.user, User) and request.user.is_administrator


class ForAdministrators(Call):
    permission_classes = (IsAdministrator,)


def _valid(shape: serializers.Serializer) -> dict[str, Any]:
    shape.is_valid(raise_exception=True)
    return dict(shape.validated_data)


def checked[Form: forms.BaseForm](form: Form, **renamed: str) -> Form:
    """A serializer checks a request's shape, and the pages' own form its rules."""
    if not form.is_valid():
        renamed[NON_FIELD_ERRORS] = "non_field_errors"
        raise ValidationError({renamed.get(name, name): list(map(str, errors)) for name, errors in form.errors.items()})
    return form
