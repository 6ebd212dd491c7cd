"""Recovering a member of staff's password or second factor, ending their sessions, and telling them of changes."""

import logging
from threading import Thread

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator, default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.http import base36_to_int

from predictor.models import User

from . import mail
from .audit import audit

# By what the audit trail calls it.
TOLD_AS = {
    "set a password": "A new password was chosen for your account. Any API tokens that you had have ended.",
    "changed their password": "Your password was changed. Any API tokens still work, until you revoke them.",
    "set up a second factor": "An authenticator app was set up for your account.",
    "removed their second factor": "Your authenticator app was removed from your account.",
    "cleared a second factor": "An administrator removed your authenticator app from your account.",
    "made new recovery codes": "New recovery codes were made for your account.",
    "used a recovery code": "One of your recovery codes was used to sign in.",
}
logger = logging.getLogger(__name__)


class ResetTokens(PasswordResetTokenGenerator):
    """An invitation lasts three days, and one of these an hour."""

    key_salt = "diabetesapp password reset"

    def check_token(self, user: User | None, token: str | None) -> bool:
        if not token or not super().check_token(user, token):
            return False
        return self._num_seconds(self._now()) - base36_to_int(token.split("-")[0]) <= 3600


def may_choose_a_password(user: User, token: str) -> bool:
    return default_token_generator.check_token(user, token) or ResetTokens().check_token(user, token)


def reset_path(*, user: User) -> str:
    """Their password works until the link is used, so asking for one locks nobody out."""
    audit(None, "made a password reset link", user)
    return reverse("join", args=[user.pk, ResetTokens().make_token(user)])


def email_a_reset_link(*, user: User, site: str) -> None:
    link = site + reset_path(user=user)
    body = f"Choose a new password within an hour:\n\n{link}\n\nIf you did not ask for this, do nothing."
    _email(user, "Choose a new password for the diabetes check", body)


def end_sessions(*, user: User) -> None:
    user.signed_out_at = timezone.now()
    user.save(update_fields=["signed_out_at"])


@transaction.atomic
def sign_out_everywhere(*, user: User) -> None:
    end_sessions(user=user)
    audit(user, "signed out everywhere", user)


@transaction.atomic
def clear_second_factor(*, user: User, by: User | None) -> None:
    """With their recovery codes. The lost phone may hold a session, so those end too."""
    Authenticator.objects.filter(user=user).delete()
    end_sessions(user=user)
    report(user=user, change="cleared a second factor", by=by)


def report(*, user: User, change: str, by: User | None) -> None:
    """To the audit trail and to the user, who may be the only one to know that it was not them."""
    audit(by, change, user)
    body = f"{TOLD_AS[change]}\n\nIf you did not expect this, tell your administrator now."
    _email(user, "A change to your account for the diabetes check", body)


def _email(user: User, subject: str, body: str) -> None:
    """From a thread: a slow mail server must not hold a page up, or show by the delay that an account exists."""

    def send() -> None:
        try:
            mail.send([user.email], subject, f"Your username is {user}. {body}")
        except OSError as error:
            logger.error("An email about an account could not be sent (%s).", type(error).__name__)

    if settings.MAIL_IS_SET_UP and user.email:
        Thread(target=send).start()
