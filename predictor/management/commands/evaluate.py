import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from predictor.clinical.questionnaires import trained_on
from predictor.management import figures
from predictor.management.options import DataCommand

YEARS = "2013-2016"


class Command(DataCommand):
    help = "Measure a model on public data or on a labelled file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        source = parser.add_mutually_exclusive_group()
        source.add_argument("--data", type=Path, metavar="FILE", help="labelled people, instead of the public data")
        source.add_argument("--years", help=f"NHANES cycles (default: {YEARS})")
        parser.add_argument("--model", type=Path, metavar="FILE", help="instead of the active model")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        from predictor.ml import evaluation, nhanes, nhanes_files, public_data, research_training
        from predictor.ml.model import Model

        model = self.load_model(options)
        cycles, file = self.cycles(options, YEARS), self.read_labelled(options)
        if isinstance(model, Model):
            subjects = file.subjects if file else nhanes.load(settings.DATASETS, cycles)
            source = file.source if file else nhanes_files.describe(cycles)
            measured = {"on": source, **evaluation.evaluate(model, subjects)}
        else:
            data = (file and file.data) or public_data.load(model.questionnaire, settings.DATASETS, cycles)
            measured = {"on": (source := data.source), **research_training.evaluate(model, data)}
        seen, held_out = measured["share_trained_on"], model.about["held_out"]
        warning = f"This model was trained on {'these' if seen >= 0.9 else f'about {seen:.0%} of these'} rows, "
        warning += "so the figures flatter it."
        if options["json"]:
            more = {"trained_on_these_rows": seen > 0, "trained_on": model.about["trained_on"], "held_out": held_out}
            self.stdout.write(json.dumps(measured | more, indent=2))
            if seen:
                self.note(warning)
            return
        self.stdout.write(f"{trained_on(model.about)} Measured on {source}.")
        self.stdout.write((f"{warning}\n\n" if seen else "\n") + figures.as_text(measured))
        if seen:
            self.stdout.write(f"\nOn {held_out['on']}, before it was trained on them:\n\n{figures.as_text(held_out)}")
