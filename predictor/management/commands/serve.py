import time
from argparse import ArgumentParser
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from diabetesapp import database, home, languages, launcher, server
from diabetesapp.celery import SCORING
from predictor.actions import patients
from predictor.management.options import Base
from predictor.models import Worker
from predictor.views.first_run import setup_path

LONGEST_WAIT = timedelta(seconds=10)


class Command(Base):
    help = "Start the service on this computer: web and workers. Ctrl-C stops everything."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=server.PORT)

    def handle(self, *args: Any, **options: Any) -> None:
        server.stop_on_signals()
        listener = server.listen(server.LOOPBACK, options["port"])
        started = timezone.now()
        database.is_current()  # so that a database that cannot be used is reported once, and not by each worker too
        with launcher.workers():
            self.prepare()
            _wait_for_a_scoring_worker(started)
            self.announce(server.address(listener))
            server.serve(listener)

    def prepare(self) -> None:
        database.migrate()
        patients.refresh_after_upgrade()
        languages.compile_all()
        server.application()

    def announce(self, address: str, *more: str) -> None:
        lines = [f"diabetesapp is running at {address}/", *more]
        if path := setup_path():
            lines.append(f"First, create the administrator and your clinic. This link works once:\n  {address}{path}")
        self.stdout.write("\n".join([*lines, f"Its files are in {home.folder()}. Press Ctrl-C to stop."]))
        self.stdout.flush()


def _wait_for_a_scoring_worker(since: datetime) -> None:
    """So that the first result is as quick as the rest. Urgent advice needs no worker, so the wait has a limit."""
    ready = Worker.objects.filter(queue=SCORING, created_at__gte=since)
    while not ready.exists() and timezone.now() < since + LONGEST_WAIT:
        time.sleep(0.02)
