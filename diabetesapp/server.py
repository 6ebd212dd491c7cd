"""The web server."""

import errno
import gc
import ipaddress
import os
import signal
import socket
import warnings
from functools import cache
from typing import Any

import waitress
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import CommandError
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from predictor.exchange.sheets import MOST_BYTES

LOOPBACK, PORT = "127.0.0.1", 8000


def listen(host: str, port: int) -> socket.socket:
    """Take the port first, so that a busy one is reported before anything else starts."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OverflowError:
        raise CommandError(f"{port} is not a port. Choose one from 1 to 65535.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CommandError(f"Port {port} is in use. Stop what is using it, or choose another port.") from None
        raise CommandError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address(listener: socket.socket, host: str = "") -> str:
    bound, port = listener.getsockname()[:2]
    return settings.PUBLIC_URL or f"http://{host or (f'[{bound}]' if ':' in bound else bound)}:{port}"


def stop_on_signals() -> None:
    """Make a request to stop unwind the stack, as Ctrl-C does."""
    for stop in (signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if os.name == "posix" else [])):
        if stop == signal.SIGINT or signal.getsignal(stop) != signal.SIG_IGN:  # nohup still works
            signal.signal(stop, signal.default_int_handler)


@cache
def application() -> WSGIHandler:
    """With every view loaded, so that the first visitor does not wait for them."""
    warnings.filterwarnings("ignore", "No directory at")  # WhiteNoise's finders need no STATIC_ROOT
    loaded = get_wsgi_application()
    reverse("account_login")
    gc.freeze()  # or each full collection would go through all that is loaded, while requests wait
    return loaded


def serve(listener: socket.socket) -> None:
    """Returns when it is asked to stop."""
    # REMOTE_ADDR becomes the address that the outermost proxy saw, whatever its client put before it in the header.
    behind_a_proxy: dict[str, Any] = {
        "url_scheme": "https",
        "trusted_proxy": "*",
        "trusted_proxy_count": settings.PROXY_COUNT,
        "trusted_proxy_headers": {"x-forwarded-for"},
    }
    waitress.serve(
        application(),
        sockets=[listener],
        threads=8,
        ident="diabetesapp",
        max_request_body_size=MOST_BYTES + settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        **(behind_a_proxy if settings.PUBLIC_URL else {}),
    )
