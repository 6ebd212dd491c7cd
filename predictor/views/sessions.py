"""How long a member of staff's session holds, and what it has proved."""

import time

from django.conf import settings
from django.http import HttpRequest

BEGAN = "began_at"


def begin(request: HttpRequest) -> None:
    request.session[BEGAN] = time.time()


def is_fresh(request: HttpRequest) -> bool:
    return bool(time.time() - request.session.get(BEGAN, 0) < settings.ACCOUNT_REAUTHENTICATION_TIMEOUT)
