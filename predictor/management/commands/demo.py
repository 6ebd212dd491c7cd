import io
import secrets
import socket
import time
from argparse import ArgumentParser
from typing import Any

import segno
from django.conf import settings
from django.core.management import CommandError

from diabetesapp import launcher, server
from predictor.actions import accounts
from predictor.management import demo_clinic
from predictor.models import Clinic, Result, User
from predictor.models.jobs import OPEN

from . import serve

LONGEST_WAIT = 90  # seconds


class Command(serve.Command):
    help = "Start the service on a made-up clinic, in a folder of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--lan", action="store_true", help="let phones on this network in, and show a QR code")

    def handle(self, *args: Any, **options: Any) -> None:
        server.stop_on_signals()
        host = _lan_address() if options["lan"] else server.LOOPBACK
        settings.ALLOWED_HOSTS.append(host)
        listener = server.listen("0.0.0.0" if options["lan"] else host, options["port"])
        self.prepare()
        with launcher.workers():
            if not User.objects.exists():
                self.note("Making up a clinic, and scoring its patients. This happens only the first time.")
                visits = demo_clinic.create()
                _wait_for_scores()
                for visit in visits:
                    visit.follow_up()
            _wait_for_scores()
            address = server.address(listener, host)
            form = address + Clinic.objects.earliest("created_at").form_path
            lines = [
                f"{self._sign_in('nurse')} to work the list",
                f"{self._sign_in('admin')} to manage staff and models too",
                f"The patients' form: {form}",
            ]
            self.announce(address, *lines, *([_qr_code(form)] if options["lan"] else []))
            server.serve(listener)

    def _sign_in(self, username: str) -> str:
        password = secrets.token_hex(8)
        accounts.set_password(user=User.objects.get(username=username), password=password, keep_tokens=True)
        return f"  Sign in as {username} with password {password}"


def _wait_for_scores() -> None:
    deadline = time.monotonic() + LONGEST_WAIT
    while Result.objects.filter(status__in=OPEN).exists() and time.monotonic() < deadline:
        time.sleep(0.2)


def _lan_address() -> str:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("192.0.2.1", 9))  # It sends nothing: it only asks which address leads outwards.
        except OSError:
            raise CommandError("This computer is on no network, so a phone cannot reach it.") from None
        return str(probe.getsockname()[0])


def _qr_code(address: str) -> str:
    drawing = io.StringIO()
    segno.make(address).terminal(drawing, compact=True)
    return f"{drawing.getvalue()}This network can read what is sent. Enter nobody's real answers."
