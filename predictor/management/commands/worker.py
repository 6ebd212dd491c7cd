import time
from argparse import SUPPRESS, ArgumentParser
from importlib import import_module
from typing import Any

from diabetesapp import database, languages, launcher
from diabetesapp.celery import SCORING, TRAINING
from predictor.management.options import Base
from predictor.tasks import training, worker
from predictor.tasks.lanes import LANES


class Command(Base):
    help = "Start one worker process alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=[SCORING, TRAINING], default=SCORING)
        parser.add_argument("--until-stdin-closes", action="store_true", help=SUPPRESS)
        parser.add_argument("--lane", choices=list(LANES), help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        if launched := options["until_stdin_closes"]:
            launcher.end_with_parent()
        if options["lane"]:
            training.prepare()
            training.drain(LANES[options["lane"]])
            return
        import_module(f"predictor.tasks.{options['queue']}")  # while the web process sets up the database
        if not launched and not database.is_current():
            self.note("Waiting for the web process to bring the database up to date.")
        while not database.is_current():
            time.sleep(0.2 if options["queue"] == SCORING else 1)  # each look takes CPU from the migration
        languages.compile_all()
        self.stdout.write(f"Working on the {options['queue']} queue. Press Ctrl-C to stop.")
        self.stdout.flush()
        {SCORING: worker.score, TRAINING: worker.train}[options["queue"]]()
