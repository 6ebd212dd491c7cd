"""The one-time page that creates the administrator and the first clinic."""

from allauth.account.utils import perform_login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from predictor.actions import accounts
from predictor.forms.accounts import AdministratorForm
from predictor.forms.clinics import FirstClinicForm
from predictor.models import User

from .access import posted


def setup_path() -> str | None:
    """It works until there is a user."""
    if User.objects.exists():
        return None
    return reverse("setup", args=[salted_hmac("first run", "", algorithm="sha256").hexdigest()[:32]])


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not (path := setup_path()):
        return render(request, "staff/setup_ended.html", status=404)
    if not constant_time_compare(reverse("setup", args=[token]), path):
        raise Http404
    data = posted(request)
    person, clinic = AdministratorForm(data), FirstClinicForm(data)
    if person.is_valid() and clinic.is_valid():
        administrator = person.save(commit=False)
        accounts.set_up(administrator=administrator, clinic=clinic.save(commit=False))
        return perform_login(request, administrator)
    return render(request, "staff/setup.html", {"forms": [person, clinic], "person": person, "form": clinic})
