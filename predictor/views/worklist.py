import zlib

from django.core.paginator import Paginator
from django.db.models import Count
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import render

from predictor.clinical.terms import Urgency
from predictor.models import Patient

from .access import StaffRequest, site_address

PAGE = 50


def worklist(request: StaffRequest) -> HttpResponse:
    words, chosen = request.GET.get("q", "")[:200], request.GET.get("urgency", "")
    patients = Patient.objects.visible_to(request.user).matching(words).by_priority()
    counts = dict(patients.order_by().values_list("urgency_rank").annotate(Count("pk")))
    if chosen in list(Urgency):
        patients = patients.filter(urgency_rank=Urgency(chosen).rank)
    page = Paginator(patients.select_related("clinic"), PAGE).get_page(request.GET.get("page"))
    # The open page asks again and again. It is redrawn only when it would differ, so as not to disturb its reader.
    state = (sorted(counts.items()), [(model_to_dict(patient), patient.pk, patient.overdue) for patient in page])
    version = f"{zlib.crc32(repr(state).encode()):x}"
    if request.headers.get("List-Version") == version:
        return HttpResponse(status=204)
    context = {
        "page": page,
        "version": version,
        "words": words,
        "chosen": chosen,
        "tiers": [(urgency.value, counts.get(urgency.rank, 0)) for urgency in reversed(Urgency)],
        "total": sum(counts.values()),
        "clinics": list(request.user.clinics.all()),
        "site": site_address(request),
    }
    return render(request, "staff/worklist.html", context)
