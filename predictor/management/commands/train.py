import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from diabetesapp import database
from predictor.actions.training import store_model
from predictor.management import figures
from predictor.management.options import CANNOT_READ, DataCommand

YEARS = "2001-2016"


class Command(DataCommand):
    help = "Train a model on NHANES or on a labelled file. Without --out it is stored as a candidate."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        self.add_data_arguments(parser, YEARS)
        parser.add_argument("--recipe", choices=["cgru"], default="cgru")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--out", type=Path, metavar="FILE")

    def handle(self, *args: Any, **options: Any) -> None:
        out = options["out"]
        if not 0 <= options["seed"] < 2**32:
            raise CommandError("The seed must be from 0 to 4294967295.", returncode=CANNOT_READ)
        if out and (out.is_dir() or not os.access(out.parent, os.W_OK)):
            raise CommandError(f"Cannot write a file at {out}.", returncode=CANNOT_READ)
        subjects, source = self.read_subjects(options, YEARS)

        from predictor.ml.model import read_metadata
        from predictor.ml.nhanes_files import DataError
        from predictor.ml.training import train

        self.note(f"Training on {source}.")
        try:
            model = train(subjects, source, options["seed"], self._show_progress)
        except DataError as error:
            raise CommandError(str(error), returncode=CANNOT_READ) from error
        content, held_out = model.to_bytes(), model.about["held_out"]
        if out:
            out.write_bytes(content)
        else:
            database.migrate()
            stored = store_model(content=content, metadata=read_metadata(content))
        self.stdout.write(f"Measured on {held_out['on']}, before those rows joined the final fit:\n\n")
        self.stdout.write(figures.as_text(held_out) + "\n\n")
        if not model.about["severity_refitted"]:
            self.stdout.write("The severity grades are the shipped model's: this data cannot rank new ones.")
        self.stdout.write(f"Saved {out}." if out else f"Stored {stored} as a candidate. The active model is unchanged.")

    def _show_progress(self, done: float) -> None:
        if self.stderr.isatty():
            self.note(f"{done:.0%}", ending="\r")
