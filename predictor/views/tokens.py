"""A member of staff's own API tokens."""

import secrets

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from knox.models import AuthToken

from predictor.actions import accounts

from .access import StaffRequest, recently_signed_in, site_address


@recently_signed_in
def tokens(request: StaffRequest) -> HttpResponse:
    if "revoke" in request.POST:
        accounts.revoke_tokens(user=request.user, starting=request.POST["revoke"].replace("\0", ""), by=request.user)
        messages.success(request, "That token no longer works.")
        return redirect("tokens")
    # A page's key makes one token, so reloading it neither shows that one again nor makes another.
    fresh = (key := request.POST.get("key")) and key == request.session.pop("token_key", None)
    context = {
        "new": accounts.issue_token(user=request.user, by=request.user) if fresh else "",
        "tokens": AuthToken.objects.filter(user=request.user, expiry__gt=timezone.now()).order_by("-created"),
        "key": request.session.setdefault("token_key", secrets.token_hex(8)),
        "site": site_address(request),
    }
    return render(request, "staff/tokens.html", context)
