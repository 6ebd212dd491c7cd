import zlib
from dataclasses import replace
from operator import attrgetter
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from predictor.actions.audit import audit_list, audit_newcomers
from predictor.forms import searches
from predictor.forms.lists import WorklistFilter, write_cursor, write_moment
from predictor.models import Duplicate, Patient
from predictor.models.worklist import Cursor

from .access import StaffRequest, site_address

SHOWN = attrgetter(*(field.attname for field in Patient._meta.fields))


def worklist(request: StaffRequest) -> HttpResponse:
    form = WorklistFilter(searches.opened(request.GET), request.user)
    if request.method == "POST":
        return redirect(searches.address_of(request, [field.name for field in form.choices]))
    if not form.is_valid():
        return render(request, "staff/worklist.html", {"form": form}, status=400)
    listed, after = form.worklist(), form.cleaned_data["after"]
    since = after.since if after else timezone.now()
    page = listed.page(after)
    pairs = Duplicate.objects.offered_for(*page.patients)
    context: dict[str, Any] = {
        "page": page,
        "counts": None if after or listed.q else page.counts,
        "moved": replace(listed, moved=after.since).patients.count() if after else 0,
        "duplicates": {pk for pair in pairs.values_list("earlier", "later") for pk in pair},
        "mail_failed": any(clinic.mail_failed for clinic in listed.clinics),
    }
    # The open page asks again and again. It is redrawn only when it would differ, so as not to disturb its reader.
    rows = [SHOWN(patient) for patient in page.patients]
    version = f"{zlib.crc32(repr((rows, bool(page.last), {**context, 'page': None})).encode()):x}"
    if request.headers.get("List-Version") == version:
        return HttpResponse(status=204)
    if "List-Version" in request.headers:
        audit_newcomers(request.user, page.patients)
    else:
        audit_list(request.user, page.patients, searched=bool(listed.q))
    context |= {
        "form": form,
        "version": version,
        "filtered": any(field.value() for field in form.choices),
        "next_page": write_cursor(Cursor(*page.last, since)) if page.last else "",
        "since": write_moment(since),
        "site": site_address(request),
    }
    return render(request, "staff/worklist.html", context)
