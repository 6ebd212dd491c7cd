import hashlib
import json
from typing import Any, cast
from uuid import UUID, uuid4

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from predictor.actions import assessments
from predictor.actions.audit import audit
from predictor.clinical.findings import urgency_despite_problems
from predictor.models import Assessment, User

from .serializers import Submission, represent


def _find(request: Request, assessment_id: UUID) -> Assessment:
    return get_object_or_404(Assessment.objects.visible_to(cast(User, request.user)), pk=assessment_id)


class Assessments(APIView):
    def post(self, request: Request) -> Response:
        user = cast(User, request.user)
        digest = hashlib.sha256(json.dumps(request.data, sort_keys=True).encode()).hexdigest()
        key = request.headers.get("Idempotency-Key") or uuid4().hex
        sending = assessments.Request(Assessment.Source.API, key, user, digest)
        if repeat := sending.already_stored():
            assessment = _find(request, repeat.pk)
        else:
            submission = Submission(request.data, user)
            if not submission.is_valid():
                return Response({**submission.errors, "urgency": urgency_despite_problems(submission.known)}, 400)
            assessment = assessments.submit(**submission.validated_data, request=sending)
        if assessment.request_digest != digest:
            return Response({"detail": "This Idempotency-Key was used for a different request."}, 422)
        return Response(
            represent(assessment), 202, headers={"Location": reverse("api_assessment", args=[assessment.pk])}
        )


class OneAssessment(APIView):
    def get(self, request: Request, assessment_id: UUID) -> Response:
        assessment = _find(request, assessment_id)
        if not assessment.result.is_open:  # polling for it is not yet a view of it
            audit(cast(User, request.user), "viewed an assessment", assessment)
        return Response(represent(assessment))


class Chart(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # so that Accept: image/svg+xml works

    def get(self, request: Request, assessment_id: UUID) -> HttpResponse:
        assessment = _find(request, assessment_id)
        if not assessment.result.chart:
            waiting = assessment.result.is_open
            raise NotFound("The chart is not ready yet." if waiting else "This assessment has no chance to explain.")
        audit(cast(User, request.user), "viewed a chart", assessment)
        return HttpResponse(assessment.result.chart, content_type="image/svg+xml; charset=utf-8")
