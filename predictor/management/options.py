"""What the commands that read files and models have in common."""

import hashlib
import os
from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from diabetesapp import database
from predictor import installed
from predictor.clinical.catalogue import SCREENING
from predictor.clinical.fields import Questionnaire
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.exchange.people import PeopleFile
from predictor.exchange.sheets import UnreadableFile
from predictor.ml.downloads import DataError
from predictor.models import TrainedModel

if TYPE_CHECKING:
    from predictor.ml.labelled import Labelled
    from predictor.ml.loading import AnyModel

CANNOT_READ = 2
MOST_MODEL_BYTES = 50_000_000
DJANGO_OPTIONS = {
    "--version",
    "--verbosity",
    "--settings",
    "--pythonpath",
    "--traceback",
    "--no-color",
    "--force-color",
}


class Base(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = DJANGO_OPTIONS

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except DataError as error:
            raise CommandError(str(error), returncode=CANNOT_READ) from error

    def note(self, message: str, ending: str = "\n") -> None:
        """For people. Standard output is kept for what scripts read."""
        self.stderr.write(message, style_func=str, ending=ending)

    def check_writable(self, path: Path) -> None:
        """Before long work whose result would otherwise be lost."""
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise CommandError(f"Cannot write a file at {path}.", returncode=CANNOT_READ)


class DataCommand(Base):
    """It imports the model code only when it needs it, so that `score` refuses a bad file at once."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_questionnaire_argument(parser)
        parser.add_argument("--dates", choices=["dmy", "mdy"], help="the order in birth dates such as 03/04/1961")

    def add_questionnaire_argument(self, parser: ArgumentParser) -> None:
        parser.add_argument("--questionnaire", choices=list(QUESTIONNAIRES), help="default: --model's, or screening")

    def questionnaire(self, options: dict[str, Any]) -> Questionnaire:
        return QUESTIONNAIRES[options["questionnaire"] or SCREENING.name]

    def read_people(self, path: Path, options: dict[str, Any]) -> PeopleFile:
        try:
            return PeopleFile(path, date.today(), options["dates"], self.questionnaire(options))
        except UnreadableFile as error:
            raise CommandError(f"Cannot read {path}. {error}", returncode=CANNOT_READ) from error

    def read_labelled(self, options: dict[str, Any]) -> Labelled | None:
        if not (path := options["data"]):
            return None
        people = self.read_people(path, options)
        from predictor.ml import labelled

        file = labelled.read(people, path.name)
        for note in file.notes:
            self.note(note)
        return file

    def cycles(self, options: dict[str, Any], usual_years: str) -> list[int]:
        from predictor.ml import nhanes_files

        if options["years"] and installed.PUBLIC_DATA[name := self.questionnaire(options).name] != "nhanes":
            raise CommandError(f"--years is for NHANES, and {name} has other data.", returncode=CANNOT_READ)
        return nhanes_files.cycles_in(options["years"] or usual_years)

    def load_model(self, options: dict[str, Any]) -> AnyModel:
        """The file given, or else the active model, or else the shipped one. A file also settles the questionnaire."""
        from predictor.ml.loading import load
        from predictor.ml.model_file import ModelError

        path, name = options["model"], self.questionnaire(options).name
        try:
            if not path:
                return load(_in_use(name))
            with path.open("rb") as file:
                model = load(file.read(MOST_MODEL_BYTES))
            if (own := model.about["questionnaire"]) != (options["questionnaire"] or own):
                raise ModelError(f"It is for the {own} questionnaire, not {name}.")
        except (OSError, ModelError) as error:
            reason = f"{error.strerror}." if isinstance(error, OSError) else error
            raise CommandError(f"Cannot use the model {path or 'in use'}. {reason}", returncode=CANNOT_READ) from error
        options["questionnaire"] = own
        return model


def styles(*names: str) -> list[str]:
    """Stylesheets, for a page that needs no other file."""
    return [Path(settings.STATICFILES_DIRS[0], name).read_text("utf-8") for name in ("site.css", "staff.css", *names)]


def _in_use(questionnaire: str) -> bytes:
    shipped = installed.shipped(questionnaire).read_bytes()
    if not database.has_table(TrainedModel._meta.db_table):
        return shipped
    active = TrainedModel.objects.in_use(questionnaire)
    if not TrainedModel.objects.filter(sha256=hashlib.sha256(shipped).hexdigest()).exists():
        # Just upgraded: the next worker will switch to the new one.
        active = active.filter(shipped=False, metadata__format=installed.MODEL_FORMAT)
    return bytes(active.values_list("file", flat=True).first() or shipped)
