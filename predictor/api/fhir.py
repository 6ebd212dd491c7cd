from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError as FormError
from django.http import HttpResponse, JsonResponse
from django.utils import timezone
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from predictor.actions import assessments
from predictor.actions.audit import audit
from predictor.actions.batches import Batch, Overtaken
from predictor.clinical.catalogue import DATE_OF_BIRTH
from predictor.clinical.reports import urgency_of_refused
from predictor.clinical.terms import Guideline, Urgency
from predictor.exchange.fhir import codes, reading, writing
from predictor.exchange.headers import DETAILS, ID
from predictor.forms import arrivals
from predictor.forms.lists import chosen_clinic
from predictor.models import Assessment, Clinic

from .assessments import AboutAssessments, accepted
from .base import Conflict
from .fields import Choice, Strict, Uuid
from .results import AssessmentSerializer
from .submission import Refusal

FHIR_JSON = "application/fhir+json"
TRIES = 3
BUNDLE = {
    "type": "object",
    "description": "A FHIR R4 Bundle.",
    "required": ["resourceType", "entry"],
    "properties": {
        "resourceType": {"type": "string", "enum": ["Bundle"]},
        "type": {"type": "string"},
        "entry": {"type": "array", "items": {"type": "object", "properties": {"resource": {"type": "object"}}}},
    },
}
ADA = {"resourceType": "Patient", "name": [{"text": "Ada Example"}], "gender": "female", "birthDate": "1968-03-27"}
MEASURED = [
    {
        "resourceType": "Observation",
        "status": "final",
        "code": {"coding": [{"system": codes.LOINC, "code": code}]},
        "valueQuantity": {"value": value, "system": codes.UCUM, "code": unit},
    }
    for code, value, unit in (("8302-2", 163, "cm"), ("29463-7", 88, "kg"))
]
EXAMPLE = {"resourceType": "Bundle", "type": "collection", "entry": [{"resource": one} for one in (ADA, *MEASURED)]}


class FhirParser(JSONParser):
    media_type = FHIR_JSON


class InClinic(Strict):
    clinic = Uuid(required=False, help_text="Needed when you belong to several.")


class InClinicAsJson(InClinic):
    _format = Choice(["json", "application/json", FHIR_JSON], required=False)


class FromBundle(AssessmentSerializer):
    ignored = serializers.ListField(child=serializers.CharField(), help_text="What the bundle held that was not used.")


class AsBundle(AboutAssessments):
    @extend_schema("get_bundle", responses={(200, FHIR_JSON): BUNDLE}, tags=["fhir"])
    def get(self, request: Request, assessment_id: UUID) -> HttpResponse:
        """A Patient, Observations and a RiskAssessment, whose probabilities are percentages."""
        one = self.assessment(assessment_id)
        audit(self.by, "viewed an assessment as FHIR", one)
        subject = writing.Subject(*(getattr(one.patient, field.name) for field in fields(writing.Subject)))
        at, model, withdrawn = one.patient.clinic.local(one.created_at), one.result.model_id, bool(one.in_error_at)
        assessed = writing.Assessed(one.pk, at, one.form, one.answers, one.result.outcome, str(model or ""), withdrawn)
        return JsonResponse(writing.bundle(subject, assessed), content_type=FHIR_JSON)


class Bundles(AboutAssessments):
    parser_classes = (FhirParser, JSONParser)

    @extend_schema(
        "submit_bundle",
        [InClinicAsJson],
        {FHIR_JSON: BUNDLE, "application/json": BUNDLE},
        {200: FromBundle, 202: FromBundle, 400: Refusal},
        examples=[OpenApiExample("A new patient", EXAMPLE, request_only=True, media_type=FHIR_JSON)],
    )
    def post(self, request: Request) -> Response:
        """Start an assessment from one Patient and what is recorded of them. It answers 200 if none of that is new."""
        query = InClinicAsJson(data=request.query_params.dict())
        try:
            clinic = chosen_clinic(self.by, query.validated_data.get("clinic")) if query.is_valid() else None
            errors = dict(query.errors)
        except FormError as error:
            clinic, errors = None, {"clinic": error.messages}
        try:
            contents = reading.read(request.data, now := clinic.now() if clinic else timezone.now())
        except reading.NotABundle as error:
            return Response({reading.BUNDLE: [str(error)], "urgency": None}, 400)
        if not clinic:
            valid = (one.report.check(now).answers for one in contents.arrivals)
            return _refusal(errors, (urgency_of_refused(answers, {}, now, Guideline.ADA) for answers in valid))
        for _ in range(TRIES):
            with suppress(Overtaken):
                return self._take(contents, clinic)
        raise Conflict("The patient's record kept changing. Send it again.")

    def _take(self, contents: reading.Contents, clinic: Clinic) -> Response:
        batch = Batch(clinic, assessments.Request(Assessment.Source.FHIR, "", self.by, contents.digest))
        verdicts = arrivals.take(contents.arrivals, batch)
        if refused := next((verdict for verdict in verdicts if verdict.problems), None):
            found = [*(one.urgency for one in verdicts), *(one.result.outcome.urgency for one in batch.assessments)]
            return _refusal(_by_field(refused), found)
        with batch.storing():
            latest = batch.assessments[-1] if batch.assessments else verdicts[-1].assessment
        if not latest:
            return Response({reading.BUNDLE: ["It has no value that is used here."], "urgency": None}, 400)
        if not batch.assessments:
            audit(self.by, "viewed an assessment", latest)
        unusable = {f"Patient's {name}: it cannot be used" for verdict in verdicts for name in verdict.unusable}
        ignored = sorted(unusable.union(contents.ignored))
        return accepted(self.assessment(latest.pk), 202 if batch.assessments else 200, ignored=ignored)


def _refusal(errors: dict[str, Any], found: Iterable[Urgency | None]) -> Response:
    worst = max(filter(None, found), key=lambda urgency: urgency.rank, default=Urgency.NONE)
    return Response(errors | {"urgency": worst if worst.rank >= Urgency.SOON.rank else None}, 400)


def _by_field(refused: arrivals.Verdict) -> dict[str, Any]:
    errors: dict[str, Any] = {}
    for problem in refused.problems:
        group = "patient" if problem.column in (ID, DATE_OF_BIRTH, *DETAILS) else "answers"
        place = errors if problem.column == reading.BUNDLE else errors.setdefault(group, {})
        place.setdefault(problem.column, []).append(problem.message())
    return errors
