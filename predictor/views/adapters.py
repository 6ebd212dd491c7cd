"""Where allauth is told to differ from its defaults."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.adapter import DefaultMFAAdapter
from cryptography.fernet import InvalidToken
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.shortcuts import render
from django.urls import reverse

from diabetesapp import sealing
from predictor.models import User

from . import outages, sessions


class AccountAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "too_many_login_attempts": "Too many wrong tries. Wait five minutes, then try again."
    }

    def validation_error(self, code: str, *arguments: object) -> ValidationError:
        if code == "too_many_login_attempts":
            outages.raise_unless_tries_are_counted()
        error: ValidationError = super().validation_error(code, *arguments)
        return error

    def is_reauthentication_required(self, **_: Any) -> bool:
        """To allauth, having just signed in does not count."""
        return not sessions.is_fresh(self.request)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("mfa_index")


class SecondFactorAdapter(DefaultMFAAdapter):
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "That code is wrong, or has been used. Wait for the next one, and try again."
    }

    def get_totp_label(self, user: User) -> str:
        return f"{user} at {self.request.get_host()}"

    def encrypt(self, text: str) -> str:
        return sealing.seal(text, sealing.SECOND_FACTORS)

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return sealing.unseal(encrypted_text, sealing.SECOND_FACTORS)
        except InvalidToken:
            raise ImmediateHttpResponse(render(self.request, "mfa/unreadable.html", status=409)) from None
