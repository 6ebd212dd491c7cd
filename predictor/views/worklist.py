from django.core.paginator import Paginator
from django.db.models import Count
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
    context = {
        "page": Paginator(patients.select_related("clinic"), PAGE).get_page(request.GET.get("page")),
        "words": words,
        "chosen": chosen,
        "tiers": [(urgency.value, counts.get(urgency.rank, 0)) for urgency in reversed(Urgency)],
        "total": sum(counts.values()),
        "clinics": list(request.user.clinics.all()),
        "site": site_address(request),
    }
    return render(request, "staff/worklist.html", context)
