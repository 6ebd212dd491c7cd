"""A patient's record."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render

from predictor import chart
from predictor.actions import results
from predictor.actions.audit import audit, audit_list
from predictor.clinical import advice, changes
from predictor.clinical.answers import Answers
from predictor.clinical.catalogue import FROM_STAFF, ON_THE_PHONE, SCREENING
from predictor.clinical.glycaemia import above_target
from predictor.clinical.questionnaires import RESEARCH
from predictor.clinical.terms import Confirmation
from predictor.clinical.urgency import RULES
from predictor.forms.follow_up import ContactForm, NoteForm
from predictor.models import Assessment, Duplicate, Patient

from . import research, timeline, trends
from .access import StaffRequest, find_assessment, find_patient, site_address
from .values import graded_on, rows


def patient(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    found = find_patient(request, patient_id)
    return _show(request, found, None) if found.pk == patient_id else redirect("patient", found.pk)


def assessment(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    found = find_assessment(request, assessment_id)
    return _show(request, found.patient, found)


def overview(patient: Patient) -> dict[str, Any]:
    """What every page about one patient's follow-up needs."""
    related = patient.assessments.select_related("result", "created_by", "acknowledged_by", "in_error_by")
    every = list(related.order_by("created_at", "number"))
    standing = [one for one in every if one.stands]
    return {
        "patient": patient,
        "every": every,
        "standing": standing,
        "latest": standing[-1] if standing else None,
        "ringing": [one for one in reversed(standing) if one.rings],
        "aliases": list(patient.aliases.all()),
        "contact": ContactForm(None, patient.clinic.today(), len(every)),
    }


def _show(request: StaffRequest, patient: Patient, shown: Assessment | None) -> HttpResponse:
    context = overview(patient)
    every: list[Assessment] = context["every"]
    studies = [one for one in reversed(every) if one.form.research]
    shown = shown or context["latest"] or next(iter(studies), every[-1])
    results.hurry(shown.result)
    if request.htmx and shown.result.is_open:
        return HttpResponse(status=204)
    audit(request.user, "viewed a patient", patient)
    outcome, answers = shown.result.outcome, shown.answers
    context |= {
        "assessment": shown,
        "result": shown.result,
        "outcome": outcome,
        "chart": chart.in_this_language(shown),
        "rules": [RULES[code] for code in outcome.rules],
        "graded_on": graded_on(shown),
        "research": studies,
        "research_forms": RESEARCH.values(),
    }
    if shown.form.research:
        return render(request, "staff/research.html", context | research.contents(shown))
    pairs = Duplicate.objects.offered_for(patient).select_related("earlier", "later")
    duplicates = [pair.later if pair.earlier == patient else pair.earlier for pair in pairs]
    audit_list(request.user, duplicates)
    uncounted = Answers({name: value for name, value in shown.brought.items() if answers.get(name) != value})
    confirmed = outcome.findings.confirmation not in (None, Confirmation.NEEDED)
    context |= {
        "offer_diagnosis": confirmed and shown == context["latest"] and not patient.ended,
        "notes": list(advice.for_staff(answers, outcome, patient.clinic.now())),
        "above_target": above_target(answers),
        "comparisons": changes.shown(answers, outcome),
        "measurements": rows(answers, FROM_STAFF),
        "answers": rows(answers, [f for f in ON_THE_PHONE if f.name in answers or answers.asks(f)], blanks=True),
        "not_counted": rows(uncounted, SCREENING.fields),
        "replacement": next((one for one in every if one.replaces_id == shown.pk), None),
        "timeline": timeline.lines(patient, every),
        "trends": trends.of(patient, context["standing"]),
        "note": NoteForm(),
        "duplicates": duplicates,
        "colleagues": patient.clinic.staff.all(),
        "links": [site_address(request) + link.path for link in shown.links.all() if link.works],
    }
    return render(request, "staff/record.html", context)
