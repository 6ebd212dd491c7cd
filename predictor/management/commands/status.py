import socket
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from diabetesapp import database
from diabetesapp.celery import SCORING, TRAINING
from predictor.actions import status
from predictor.management.options import Base
from predictor.models import Worker
from predictor.views.tags import ago, span


class Command(Base):
    help = "Say how the workers and queues are doing. It exits 1 if something is wrong, or 2 without a database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--worker", choices=[SCORING, TRAINING], help="only check that this machine has one")

    def handle(self, *args: Any, **options: Any) -> None:
        if not database.is_current():
            raise CommandError("The database is not up to date. Start the service first.", returncode=2)
        if queue := options["worker"]:
            if not Worker.objects.alive().filter(queue=queue, machine=socket.gethostname()).exists():
                raise CommandError(f"No {queue} worker is running on this machine.")
            return
        now = status.read()
        for one in now.queues:
            age = f", the oldest for {span(one.age)}" if one.age else ""
            counts = f"workers {len(one.workers)}, running {one.running}, waiting {one.waiting}"
            self.stdout.write(f"{one.name}: {counts}{age}")
        self.stdout.write(f"last backup: {ago(now.backed_up_at) if now.backed_up_at else 'never'}")
        if now.troubles:
            raise CommandError(" ".join(now.troubles))
