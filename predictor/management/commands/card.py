from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string

from predictor.management.options import DataCommand, styles
from predictor.views.model_card import contents


class Command(DataCommand):
    help = "Print a model's card as one HTML page that needs no other file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_questionnaire_argument(parser)
        parser.add_argument("--model", type=Path, metavar="FILE", help="instead of the active model")

    def handle(self, *args: Any, **options: Any) -> None:
        from predictor.ml.model_file import read_metadata

        metadata = read_metadata(self.load_model(options).to_bytes())
        context = contents(metadata) | {"styles": styles("plot.css", "card.css")}
        self.stdout.write(render_to_string("card/standalone.html", context))
