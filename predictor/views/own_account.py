"""A member of staff's own account, and their ways back into it."""

from allauth.account.views import login
from allauth.core import ratelimit
from allauth.mfa.base import views as mfa
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from predictor.actions import credentials
from predictor.forms.accounts import ForgottenPasswordForm
from predictor.models import User

from . import outages
from .access import StaffRequest, posted, site_address


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponse:
    if not User.objects.exists():
        return render(request, "account/not_set_up.html")
    response: HttpResponse = login(request)
    return response


def account(request: StaffRequest) -> HttpResponse:
    if "everywhere" in request.POST:
        credentials.sign_out_everywhere(user=request.user)
        logout(request)
        messages.success(request, "You have signed out on every device.")
        return redirect("account_login")
    codes = Authenticator.objects.filter(user=request.user, type=Authenticator.Type.RECOVERY_CODES).first()
    context = {"codes_left": len(codes.wrap().get_unused_codes()) if codes else 0, "needed": bool(settings.PUBLIC_URL)}
    return render(request, "account/index.html", context)


@login_not_required
def enter_a_code(request: HttpRequest) -> HttpResponse:
    """allauth takes a POST with no code for a security key's, which is not offered here."""
    if request.method == "POST" and "code" not in request.POST:
        return redirect("mfa_authenticate")
    response: HttpResponse = mfa.authenticate(request)
    return response


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponse:
    """The answer is the same whether or not there is such an account."""
    form = ForgottenPasswordForm(posted(request))
    if not settings.MAIL_IS_SET_UP or not form.is_valid():
        return render(request, "account/forgot_password.html", {"form": form, "mail": settings.MAIL_IS_SET_UP})
    who = form.cleaned_data["who"]
    if not ratelimit.consume(request, action="reset_password", key=who.upper()):
        return outages.too_many_tries(request, wait="an hour")
    for user in User.objects.filter(Q(username__iexact=who) | Q(email__iexact=who), is_active=True).exclude(email=""):
        credentials.email_a_reset_link(user=user, site=site_address(request))
    messages.success(request, "If that account has an email address, a link is on its way. It works for an hour.")
    return redirect("account_login")
