from dataclasses import replace

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, UUIDField
from rest_framework.utils.urls import remove_query_param, replace_query_param

from predictor.actions.audit import audit_list
from predictor.clinical.follow_up import Step
from predictor.clinical.terms import Band, Severity
from predictor.forms.lists import WorklistFilter, write_cursor, write_moment
from predictor.models.worklist import NOBODY, OVERDUE, RECALL_DUE, Cursor

from .base import Call, Paging, checked
from .fields import Choice, Strict, Uuid
from .patients import Standing


class WorklistRow(Standing):
    patient = UUIDField(source="pk")


class WorklistPage(serializers.Serializer):
    results = WorklistRow(many=True)
    next = CharField(allow_null=True)
    moved = CharField(
        allow_null=True, help_text="The address of those who moved since the first page, and so are on no later one."
    )


class ListFilter(Strict):
    clinic = Uuid(required=False)
    q = CharField(required=False, max_length=200, help_text="A search also finds those who declined, moved or died.")
    step = Choice([OVERDUE, *Step, RECALL_DUE], required=False)
    band = Choice(Band, required=False)
    severity = Choice(Severity, required=False)
    assignee = CharField(required=False, help_text=f"A colleague's ID, or `{NOBODY}`.")
    moved = CharField(required=False, help_text="From `moved`.")


class WorklistQuery(ListFilter, Paging):
    pass


class Worklist(Call):
    @extend_schema("get_worklist", [WorklistQuery], responses=WorklistPage)
    def get(self, request: Request) -> Response:
        """The worst first, as on the page. Nobody comes twice, however the list changes while you page through it."""
        asked = self.query(WorklistQuery)
        form = checked(WorklistFilter(asked | {"after": asked.get("cursor")}, self.by), after="cursor")
        listed, after, here = form.worklist(), form.cleaned_data["after"], request.build_absolute_uri()
        since = after.since if after else timezone.now()
        page = listed.page(after, asked["limit"])
        audit_list(self.by, page.patients, searched=bool(listed.q))
        later = page.last and replace_query_param(here, "cursor", write_cursor(Cursor(*page.last, since)))
        moved = None
        if after and replace(listed, moved=since).patients.exists():
            moved = replace_query_param(remove_query_param(here, "cursor"), "moved", write_moment(since))
        return Response(WorklistPage({"results": page.patients, "next": later, "moved": moved}).data)
