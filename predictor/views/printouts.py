"""One page for the patient, and one for whoever they are referred to."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import translation

from predictor import chart
from predictor.actions import results
from predictor.actions.audit import audit
from predictor.clinical import advice
from predictor.clinical.catalogue import AGE, FROM_STAFF, ON_THE_PHONE, SCREENING, TESTS
from predictor.clinical.fields import Topic
from predictor.clinical.urgency import RULES

from .access import StaffRequest, find_assessment, find_patient
from .language import switched_to
from .patient_result import what_to_tell
from .record import overview
from .values import blood_tests, rows

MOST_TESTS = 8


def for_the_patient(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    assessment = find_assessment(request, assessment_id)
    if not assessment.stands:
        messages.error(request, "A research result, or one entered in error, is not for the patient.")
        return redirect("assessment", assessment.pk)
    results.hurry(assessment.result)
    audit(request.user, "opened a patient's printout", assessment)
    with translation.override(switched_to(request) or assessment.patient.language):
        return render(request, "patient/printout.html", what_to_tell(assessment))


def referral(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    patient = find_patient(request, patient_id)
    context = overview(patient)
    if not (latest := context["latest"]):
        messages.error(request, "There is no screening result to refer on. Add their answers or results first.")
        return redirect("patient", patient.pk)
    audit(request.user, "opened a referral", patient)
    answers, outcome = latest.answers, latest.result.outcome
    tests = sorted(blood_tests(context["standing"]), key=lambda row: row["value"].at, reverse=True)
    told = [field for field in ON_THE_PHONE if field.topic is not Topic.BODY and field.name not in (AGE, "sex")]
    context |= {
        "outcome": outcome,
        "answers": answers,
        "rules": [RULES[code] for code in outcome.rules],
        "confirmation": advice.CONFIRMATION.get(outcome.findings.confirmation),
        "tests": tests[:MOST_TESTS],
        "earlier_tests": len(tests[MOST_TESTS:]),
        "measurements": rows(
            answers, [*SCREENING.about(Topic.BODY), *(f for f in FROM_STAFF if f.units and f.name not in TESTS)]
        ),
        "yes": [field.label for field in told if answers.yes(field.name)],
        "no": [field.label for field in told if answers.choice(field.name) == "no"],
        "others": rows(answers, [field for field in told if len(field.choices) > 2]),
        "chart": "" if outcome.findings.glycaemia else chart.in_this_language(latest),
        "today": patient.clinic.today(),
    }
    return render(request, "staff/referral.html", context)
