"""A model's card, under TRIPOD+AI's headings. Any member of staff may read it."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from predictor.clinical.catalogue import FROM_STAFF, ON_THE_PHONE, SCREENING
from predictor.clinical.outcome import HIGH_FROM, RAISED_FROM
from predictor.clinical.questionnaires import RESEARCH, trained_on
from predictor.clinical.retraining import OWN_DATA
from predictor.clinical.terms import CALIBRATED_ON, TIERS, Severity
from predictor.clinical.traits import WORSE
from predictor.models import TrainedModel

from . import card_plots
from .access import StaffRequest


def active(request: StaffRequest) -> HttpResponse:
    model = TrainedModel.objects.in_use(SCREENING.name).first()
    return _show(request, model)


def one(request: StaffRequest, model_id: UUID) -> HttpResponse:
    return _show(request, get_object_or_404(TrainedModel, pk=model_id))


def _show(request: StaffRequest, model: TrainedModel | None) -> HttpResponse:
    context = contents(model.metadata) if model and model.runs else {}
    return render(request, "staff/model_card.html", context | {"model": model})


def contents(metadata: dict[str, Any]) -> dict[str, Any]:
    """For the template that `page` names. A database may store JSON keys in any order, so every order is set here."""
    about = metadata["about"]
    if about["questionnaire"] in RESEARCH:
        return _research_contents(metadata)
    card, held_out = about["card"], about["held_out"]
    learned, measured = card["participants"]
    phone = held_out["tiers"]["phone"]
    groups = [group for group in card["subgroups"]["phone"] if "found" in group and group["people"] < phone["people"]]
    shifts = sorted(card["blank_shifts"].items(), key=lambda shift: (-abs(shift[1]), shift[0]))
    return {
        "page": "card/card.html",
        "about": about,
        "card": card,
        "held_out": held_out,
        "phone": phone,
        "calibrated_on": CALIBRATED_ON[held_out["calibrated_on"]],
        "trained_on": trained_on(about),
        "own_data": held_out["on"] == OWN_DATA,
        "from_a_survey": [*about["earlier"], about["trained_on"]][0]["source"].startswith("NHANES"),
        # The first five are the sexes and the age groups.
        "never_met": [] if about["earlier"] else [label for label, share in learned["shares"][:5] if not share],
        "format": metadata["format"],
        "bands": [round(100 * limit) for limit in (RAISED_FROM, HIGH_FROM)],
        "predictors": [[f.label for f in some if f.name in about["predictors"]] for some in (ON_THE_PHONE, FROM_STAFF)],
        "participants": [(*one, other[1]) for one, other in zip(learned["shares"], measured["shares"], strict=True)],
        "finding_plots": card_plots.finding(card["curves"]),
        "calibration_plots": card_plots.calibration(card["curves"]),
        "subgroups": [(title, card["subgroups"][tier]) for tier, title in TIERS.items() if tier in card["subgroups"]],
        "least_found": min(groups, key=lambda group: group["found"][0], default=None),
        "behind_ada": [group["group"] for group in groups if group["found"][0] < group["ada_found"][0]],
        "miscalibrated": [
            (group["group"], ratio[2] < 1)
            for group in card["subgroups"]["phone"]
            if (ratio := group.get("observed_over_expected")) and not ratio[1] <= 1 <= ratio[2]
        ],
        "wrong_way": [(label, card["wrong_way"][name]) for name, label in WORSE.items() if name in about["predictors"]],
        "blank_shifts": [(SCREENING.by_name[name].label, shift) for name, shift in shifts[:3] if shift],
        "graders": [
            {
                "basis": (basis := grader["basis"]),
                "descriptors": about["descriptors"][basis],
                "measured_with": card["descriptors"][basis],
                "grades": [(grade, held_out["severity"][basis][grade]) for grade in Severity],
                "plots": card_plots.severity(grader),
            }
            for grader in metadata["severity"]
        ],
    }


def _research_contents(metadata: dict[str, Any]) -> dict[str, Any]:
    about = metadata["about"]
    questionnaire = RESEARCH[about["questionnaire"]]
    return {
        "page": "card/research.html",
        "about": about,
        "questionnaire": questionnaire,
        "trained_on": trained_on(about),
        "format": metadata["format"],
        "read": [field.label for field in questionnaire.inputs if field.name in about["predictors"]],
        "unread": [field.label for field in questionnaire.inputs if field.name not in about["predictors"]],
        "descriptors": [
            questionnaire.by_name[name].label for one in metadata["severity"] for name in one["descriptors"]
        ],
    }
