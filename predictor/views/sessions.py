"""How long a member of staff's session holds, and what it has proved."""

import time
from collections.abc import Callable

from django.conf import settings
from django.contrib.auth import get_user, logout
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from predictor.actions.audit import audit
from predictor.models import User

from .access import erased_meanwhile
from .outages import OUTAGES

BEGAN, USED, SECOND_FACTOR = "began_at", "used_at", "second_factor_of"  # in the session
NOTE_USE_EVERY = 20  # seconds, so that most requests write nothing
WATCH, WATCH_FOR = "watch", 24 * 3600  # the cookie with which a browser goes on counting urgent results
ENROLMENT = {"mfa_activate_totp", "account_reauthenticate"}


def begin(request: HttpRequest) -> None:
    request.session[BEGAN] = request.session[USED] = time.time()


def is_fresh(request: HttpRequest) -> bool:
    return bool(time.time() - request.session.get(BEGAN, 0) < settings.ACCOUNT_REAUTHENTICATION_TIMEOUT)


def is_admitted(request: HttpRequest) -> bool:
    """Signed in, and with a second factor where one is needed."""
    return request.user.is_authenticated and (
        not settings.PUBLIC_URL or request.session.get(SECOND_FACTOR) == str(request.user.pk)
    )


def watcher(request: HttpRequest) -> User | None:
    """Whose session ran out in this browser. It shows counts only, and ends with whatever would end a session."""
    user_id, _, mark = str(request.get_signed_cookie(WATCH, "", max_age=WATCH_FOR)).partition(" ")
    user = User.objects.filter(pk=user_id, is_active=True).first() if user_id else None
    return user if user and mark == user.get_session_auth_hash() else None


class StaffSessions:
    """Middleware that ends sessions on time, and keeps one with no second factor to setting one up."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        request.user = user = get_user(request)  # the row itself, where Django leaves a lazy stand-in
        watch = ""
        if isinstance(user, User):
            if _has_run_out(request):
                watch = f"{user.pk} {user.get_session_auth_hash()}" if is_admitted(request) else ""
                logout(request)
            elif not is_admitted(request) and user.has_second_factor:  # it began before one was needed
                logout(request)
        response = self.get_response(request)
        if request.user.is_authenticated and WATCH in request.COOKIES:
            response.delete_cookie(WATCH)
        elif watch:
            response.set_signed_cookie(WATCH, watch, secure=bool(settings.PUBLIC_URL), httponly=True, samesite="Lax")
        return response

    def process_view(self, request: HttpRequest, view: object, *_: object) -> HttpResponse | None:
        if not getattr(view, "login_required", True) or not request.user.is_authenticated:
            return None
        _note_use(request)
        if is_admitted(request) or (request.resolver_match and request.resolver_match.url_name in ENROLMENT):
            return None
        return redirect("mfa_activate_totp")

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, PermissionDenied) and isinstance(request.user, User):
            audit(request.user, "was refused a page", request.user)
        return None if isinstance(error, OUTAGES) else erased_meanwhile(request)


def _has_run_out(request: HttpRequest) -> bool:
    age, quiet = (time.time() - request.session.get(moment, 0) for moment in (BEGAN, USED))
    return bool(age > settings.SESSION_COOKIE_AGE or quiet > settings.IDLE_MINUTES * 60)


def _note_use(request: HttpRequest) -> None:
    """A page that updates itself is not in use, unless site.js says that someone has touched it."""
    polling = request.method == "GET" and "HX-Request" in request.headers and "In-Use" not in request.headers
    if not polling and time.time() - request.session.get(USED, 0) > NOTE_USE_EVERY:
        request.session[USED] = time.time()
