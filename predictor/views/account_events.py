"""What follows from the things that happen in Django's and allauth's own views."""

from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from allauth.mfa.models import Authenticator
from django.contrib.auth import signals as django
from django.contrib.auth import update_session_auth_hash
from django.dispatch import receiver
from django.http import HttpRequest

from predictor.actions import credentials
from predictor.actions.audit import audit
from predictor.models import User

from . import sessions


@receiver(django.user_logged_in)
def session_began(request: HttpRequest, **_: Any) -> None:
    sessions.begin(request)


@receiver(account.user_logged_in)
def signed_in(request: HttpRequest, user: User, **_: Any) -> None:
    audit(user, "signed in", user)
    request.session.clear_expired()


@receiver(django.user_logged_out)
def signed_out(user: User | None, **_: Any) -> None:
    if user:
        audit(user, "signed out", user)


@receiver(django.user_login_failed)
def gave_a_wrong_password(**event: Any) -> None:
    if user := User.objects.filter(username__iexact=event["credentials"].get("username", "")).first():
        audit(None, "failed to sign in", user)


@receiver(account.password_changed)
def changed_their_password(user: User, **_: Any) -> None:
    credentials.report(user=user, change="changed their password", by=user)


@receiver(mfa.authentication_failed)
def gave_a_wrong_code(user: User, **_: Any) -> None:
    audit(None, "gave a wrong second factor", user)


@receiver(mfa.authenticator_used)
def gave_a_code(request: HttpRequest, user: User, authenticator: Authenticator, **_: Any) -> None:
    request.session[sessions.SECOND_FACTOR] = str(user.pk)
    if authenticator.type == Authenticator.Type.RECOVERY_CODES:
        credentials.report(user=user, change="used a recovery code", by=user)


@receiver(mfa.authenticator_added)
def set_up_a_second_factor(request: HttpRequest, user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        request.session[sessions.SECOND_FACTOR] = str(user.pk)
        _end_other_sessions(request, user, "set up a second factor")


@receiver(mfa.authenticator_removed)
def removed_their_second_factor(request: HttpRequest, user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        request.session.pop(sessions.SECOND_FACTOR, None)
        _end_other_sessions(request, user, "removed their second factor")


@receiver(mfa.authenticator_reset)
def made_new_recovery_codes(user: User, **_: Any) -> None:
    credentials.report(user=user, change="made new recovery codes", by=user)


def _end_other_sessions(request: HttpRequest, user: User, change: str) -> None:
    credentials.end_sessions(user=user)
    update_session_auth_hash(request, user)
    credentials.report(user=user, change=change, by=user)
