import hashlib
import json
from uuid import UUID, uuid4

from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from predictor.actions import assessments, corrections, results
from predictor.actions.audit import audit, audit_each
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.forms.lists import chosen_clinic
from predictor.models import Assessment, Patient

from .base import Call, Conflict, Paging
from .fields import Choice, Moment, Uuid
from .results import AssessmentSerializer, as_json
from .schema import ERROR, IDEMPOTENT, page_of
from .submission import Refusal, Submission

EXAMPLE = {
    "patient": {"name": "Ada Example", "date_of_birth": "1968-03-27"},
    "answers": {"sex": "female", "height_cm": 163, "weight_lb": 195, "family_diabetes": "yes"},
}


class AssessmentFilter(Paging):
    patient = Uuid(required=False)
    clinic = Uuid(required=False)
    questionnaire = Choice(QUESTIONNAIRES, required=False)
    created_since = Moment(required=False)
    entered_in_error = serializers.BooleanField(required=False)


class AboutAssessments(Call):
    def assessment(self, assessment_id: UUID) -> Assessment:
        found = get_object_or_404(Assessment.objects.visible_to(self.by), pk=assessment_id)
        results.hurry(found.result)
        return found


def accepted(assessment: Assessment, status: int = 202, **more: object) -> Response:
    location = {"Location": reverse("api_assessment", args=[assessment.pk])}
    return Response({**as_json(assessment), **more}, status, headers=location)


class Assessments(AboutAssessments):
    @extend_schema("list_assessments", [AssessmentFilter], responses=page_of(AssessmentSerializer))
    def get(self, request: Request) -> Response:
        """Newest first."""
        asked = self.query(AssessmentFilter)
        clinics = [chosen_clinic(self.by, asked["clinic"])] if "clinic" in asked else None
        visible = Patient.objects.visible_to(self.by, clinics)
        found = Assessment.objects.filter(Exists(visible.filter(pk=OuterRef("patient"))))
        if "patient" in asked:
            found = found.filter(patient=get_object_or_404(visible, pk=asked["patient"]).current)
        if "entered_in_error" in asked:
            found = found.filter(in_error_at__isnull=not asked["entered_in_error"])
        lookups = {"questionnaire": "questionnaire", "created_since": "created_at__gte"}
        found = found.filter(**{lookup: asked[name] for name, lookup in lookups.items() if name in asked})
        return self.page(found.prefetch_related("result", "patient"), asked, self._shown)

    def _shown(self, some: list[Assessment]) -> object:
        audit_each(self.by, "viewed an assessment", some)
        return list(map(as_json, some))

    @extend_schema(
        "submit_assessment",
        [IDEMPOTENT],
        Submission,
        {202: AssessmentSerializer, 400: Refusal, 422: ERROR},
        examples=[OpenApiExample("A new patient", EXAMPLE, request_only=True)],
    )
    def post(self, request: Request) -> Response:
        """Store a new or known patient's answers. Read `urgency` at once, even in a 400, and then poll `Location`."""
        digest = hashlib.sha256(json.dumps(request.data, sort_keys=True).encode()).hexdigest()
        key = request.headers.get("Idempotency-Key")
        sending = assessments.Request(Assessment.Source.API, key or uuid4().hex, self.by, digest)
        if key and (repeat := sending.already_stored()):
            assessment = self.assessment(repeat.pk)
            audit(self.by, "viewed an assessment", assessment)
        else:
            submission = Submission(data=request.data, context={"user": self.by})
            if not submission.is_valid():
                return Response({**submission.errors, "urgency": submission.urgency}, 400)
            assessment = assessments.submit(**submission.validated_data, request=sending)
        if assessment.request_digest != digest:
            return Response({"detail": "This Idempotency-Key was used for a different request."}, 422)
        return accepted(assessment)


class OneAssessment(AboutAssessments):
    @extend_schema("get_assessment", responses=AssessmentSerializer)
    def get(self, request: Request, assessment_id: UUID) -> Response:
        assessment = self.assessment(assessment_id)
        if not assessment.result.is_open:  # polling for it is not yet a view of it
            audit(self.by, "viewed an assessment", assessment)
        return Response(as_json(assessment))


class InError(AboutAssessments):
    @extend_schema("mark_in_error", request=None, responses=AssessmentSerializer)
    def post(self, request: Request, assessment_id: UUID) -> Response:
        """Withdraw a mistake. It stays on the timeline, and later assessments are judged again without it."""
        if (assessment := self.assessment(assessment_id)).source == Assessment.Source.REVIEW:
            raise Conflict("A merge made this one, and it has no values of its own.")
        corrections.mark_in_error(assessment=assessment, by=self.by)
        return Response(as_json(self.assessment(assessment_id)))


class Chart(AboutAssessments):
    @extend_schema("get_chart", responses={(200, "image/svg+xml"): str})
    def get(self, request: Request, assessment_id: UUID) -> HttpResponse:
        """It answers 404 until the result is in, and where there is no `p_diabetes`."""
        assessment = self.assessment(assessment_id)
        if not assessment.result.chart:
            waiting = assessment.result.is_open
            raise NotFound("The chart is not ready yet." if waiting else "This assessment has no chance to explain.")
        audit(self.by, "viewed a chart", assessment)
        return HttpResponse(assessment.result.chart, content_type="image/svg+xml; charset=utf-8")
