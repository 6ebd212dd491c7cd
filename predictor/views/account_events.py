"""What follows from the things that happen in Django's and allauth's own views."""

from typing import Any

from django.contrib.auth import signals as django
from django.dispatch import receiver
from django.http import HttpRequest

from . import sessions


@receiver(django.user_logged_in)
def session_began(request: HttpRequest, **_: Any) -> None:
    sessions.begin(request)
