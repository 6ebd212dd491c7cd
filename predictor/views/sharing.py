"""Links that staff give to patients: to a result, or to an empty form."""

from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, urlencode
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from predictor.actions import links, mail, personal_links
from predictor.actions.audit import audit, audit_each
from predictor.actions.personal_links import INVITABLE
from predictor.exchange import writing
from predictor.forms import searches
from predictor.forms.files import download
from predictor.forms.lists import WorklistFilter
from predictor.models import PersonalLink

from .access import StaffRequest, find_assessment, find_patient, site_address
from .tags import dialable

MOST_ON_A_PAGE = 200


@require_POST
def share(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    shared = find_assessment(request, assessment_id)
    if shared.form.research:
        messages.error(request, "A research result is for staff only.")
    elif shared.patient.date_of_birth:
        links.create(assessment=shared, by=request.user)
    else:
        messages.error(request, "A result link asks for the date of birth, and this record has none. Add it first.")
    return redirect(reverse("assessment", args=[shared.pk]) + "#links")


@require_POST
def revoke(request: StaffRequest, assessment_id: UUID) -> HttpResponse:
    shared = find_assessment(request, assessment_id)
    links.revoke(assessment=shared, by=request.user)
    messages.success(request, "The links to this result no longer work.")
    return redirect("assessment", shared.pk)


def invite_one(request: StaffRequest, patient_id: UUID) -> HttpResponse:
    patient, site = find_patient(request, patient_id), site_address(request)
    if request.method == "POST":
        if "revoke" in request.POST:
            personal_links.revoke(patient=patient, by=request.user)
            messages.success(request, "Their personal links no longer work.")
        else:
            by_email = site if "email" in request.POST and settings.MAIL_IS_SET_UP else ""
            list(personal_links.links_for(people=[patient.pk], by=request.user, email_from_site=by_email))
        return redirect("invite_one", patient.pk)
    audit(request.user, "viewed a patient", patient)
    working = (link for link in PersonalLink.objects.leading_to(patient) if link.works)
    context = {"patient": patient, "invitations": list(_offers(working, site)), "mail": settings.MAIL_IS_SET_UP}
    return render(request, "staff/invite_one.html", context | {"site": site})


def invite_list(request: StaffRequest) -> HttpResponseBase:
    """Everyone whom the worklist's filters match, on every page of it."""
    form = WorklistFilter(searches.opened(request.GET), request.user)
    site, how = site_address(request), request.POST.get("how")
    if not form.is_valid():
        return render(request, "staff/worklist.html", {"form": form}, status=400)
    listed = form.worklist().patients
    by_text, by_email = INVITABLE & ~Q(phone=""), INVITABLE & ~Q(email="")

    def links_for(who: Q, email_from_site: str = "") -> Iterator[PersonalLink]:
        people = list(listed.filter(who).order_by("-priority", "pk").values_list("pk", flat=True))
        return personal_links.links_for(people=people, by=request.user, email_from_site=email_from_site)

    if how == "file":
        audit_each(request.user, "exported a list of personal links", form.clinics)
        return download("invitations", "csv", _as_csv(links_for(by_text), site))
    if how == "email" and settings.MAIL_IS_SET_UP:
        new = sum(link.email != PersonalLink.Email.SENT for link in links_for(by_email, site))
        messages.success(request, f"Emails on their way: {new}. Nobody is sent the same link twice.")
        return redirect(request.get_full_path())
    counts = listed.aggregate(
        all=Count("pk"),
        invitable=Count("pk", filter=INVITABLE),
        by_text=Count("pk", filter=by_text),
        by_email=Count("pk", filter=by_email),
    )
    on_the_page = how == "page" and counts["invitable"] <= MOST_ON_A_PAGE
    context = {
        "form": form,
        "site": site,
        "counts": counts,
        "left_out": counts["all"] - counts["invitable"],
        "most": MOST_ON_A_PAGE,
        "mail": settings.MAIL_IS_SET_UP,
        "invitations": list(_offers(links_for(INVITABLE), site)) if on_the_page else [],
    }
    return render(request, "staff/invite_list.html", context)


def _offers(given: Iterable[PersonalLink], site: str) -> Iterator[dict[str, Any]]:
    for link in given:
        patient = link.patient.current
        subject, message = mail.invitation(patient, site + link.path)
        yield {
            "link": link,
            "patient": patient,
            "message": message,
            "sms": f"sms:{dialable(patient.phone)}?body={quote(message, safe='')}",
            "mailto": f"mailto:{quote(patient.email, safe='@')}?"
            + urlencode({"subject": subject, "body": message}, quote_via=quote),
        }


def _as_csv(given: Iterable[PersonalLink], site: str) -> Iterator[bytes]:
    def row(link: PersonalLink) -> list[writing.Cell]:
        patient, address = link.patient, site + link.path
        return [dialable(patient.phone), patient.name, patient.language, address, mail.invitation(patient, address)[1]]

    # Only digits and a plus are left of the number, so it needs no escape, and one would stop it being dialled.
    return writing.write("csv", ["phone", "name", "language", "link", "message"], map(row, given), ["name", "message"])
