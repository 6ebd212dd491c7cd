from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import CommandError

from diabetesapp import database
from predictor import installed
from predictor.actions.training import store_model
from predictor.management import figures
from predictor.management.options import CANNOT_READ, DataCommand

if TYPE_CHECKING:
    from predictor.ml.loading import AnyModel

YEARS = "2001-2016"


class Command(DataCommand):
    help = "Train a model on public data or on a labelled file. Without --out it is stored as a candidate."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        self.add_data_arguments(parser, YEARS)
        parser.add_argument("--recipe", choices=installed.RECIPES, help="default: the shipped model's")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--out", type=Path, metavar="FILE")

    def handle(self, *args: Any, **options: Any) -> None:
        out = options["out"]
        if not 0 <= options["seed"] < 2**32:
            raise CommandError("The seed must be from 0 to 4294967295.", returncode=CANNOT_READ)
        if out:
            self.check_writable(out)
        model = self._train(options)

        from predictor.ml.model_file import read_metadata

        content, about = model.to_bytes(), model.about
        if out:
            out.write_bytes(content)
        else:
            database.migrate()
            stored = store_model(content=content, metadata=read_metadata(content))
        self.stdout.write(f"Measured on {about['held_out']['on']}, before those rows joined the final fit:\n\n")
        self.stdout.write(figures.as_text(about["held_out"], about.get("logistic")) + "\n\n")
        if not about.get("severity_refitted", True):
            self.stdout.write("The severity grades are the shipped model's: this data cannot rank new ones.")
        self.stdout.write(f"Saved {out}." if out else f"Stored {stored} as a candidate. The active model is unchanged.")

    def _train(self, options: dict[str, Any]) -> "AnyModel":
        questionnaire = self.questionnaire(options)
        recipe, seed = options["recipe"] or installed.USUAL_RECIPE[questionnaire.name], options["seed"]
        if questionnaire.research:
            data = self.read_dataset(options, YEARS)
            from predictor.ml import research_training

            self.note(f"Training {recipe} on {data.source}.")
            return research_training.train(data, recipe, seed, self._show_progress)
        subjects, source = self.read_subjects(options, YEARS)
        from predictor.ml import training

        self.note(f"Training {recipe} on {source}.")
        return training.train(subjects, source, recipe, seed, self._show_progress)

    def _show_progress(self, done: float) -> None:
        if self.stderr.isatty():
            self.note(f"{done:.0%}", ending="\r")
