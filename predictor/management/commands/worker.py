import time
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from diabetesapp import database, languages, launcher
from diabetesapp.celery import SCORING, TRAINING
from predictor.management.options import Base
from predictor.tasks.worker import work


class Command(Base):
    help = "Start one worker process alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=[SCORING, TRAINING], default=SCORING)
        parser.add_argument("--until-stdin-closes", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["until_stdin_closes"]:
            launcher.end_with_parent()
        if not database.is_current():
            self.note("Waiting for the web process to bring the database up to date.")
            while not database.is_current():
                time.sleep(1)
        languages.compile_all()
        self.stdout.write(f"Working on the {options['queue']} queue. Press Ctrl-C to stop.")
        self.stdout.flush()
        work(options["queue"])
