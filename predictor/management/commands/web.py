from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from diabetesapp import server

from . import serve


class Command(serve.Command):
    help = "Bring the database up to date and start the web process alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", default=f"{server.LOOPBACK}:{server.PORT}", metavar="HOST:PORT")

    def handle(self, *args: Any, **options: Any) -> None:
        server.stop_on_signals()
        host, colon, port = options["bind"].rpartition(":")
        if not colon:
            host, port = ("", port) if port.isdecimal() else (port, str(server.PORT))
        if not port.isdecimal():
            raise CommandError(f"“{options['bind']}” is not an address such as 127.0.0.1:8000.")
        listener = server.listen(host.strip("[]") or server.LOOPBACK, int(port))
        if not server.is_loopback(listener) and not settings.PUBLIC_URL:
            raise CommandError(
                "Patients' answers must not cross a network unencrypted. To listen beyond this computer, "
                "put an https proxy in front and set PUBLIC_URL to its address."
            )
        self.prepare()
        self.announce(server.address(listener))
        server.serve(listener)
