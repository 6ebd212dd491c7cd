"""What the commands that read files and models have in common."""

import hashlib
from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from diabetesapp import database
from predictor.clinical.catalogue import QUESTIONNAIRES, SCREENING
from predictor.exchange.people import PeopleFile
from predictor.exchange.sheets import UnreadableFile
from predictor.models import TrainedModel

if TYPE_CHECKING:
    from predictor.ml.cohort import Subject
    from predictor.ml.model import Model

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

    def note(self, message: str, ending: str = "\n") -> None:
        """For people. Standard output is kept for what scripts read."""
        self.stderr.write(message, style_func=str, ending=ending)


class DataCommand(Base):
    """It imports the model code only when it needs it, so that `score` refuses a bad file at once."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_questionnaire_argument(parser)
        parser.add_argument("--dates", choices=["dmy", "mdy"], help="the order in birth dates such as 03/04/1961")

    def add_questionnaire_argument(self, parser: ArgumentParser) -> None:
        parser.add_argument("--questionnaire", choices=list(QUESTIONNAIRES), default=SCREENING.name)

    def read_people(self, path: Path, options: dict[str, Any]) -> PeopleFile:
        try:
            people = PeopleFile(path, date.today(), options["dates"])
        except UnreadableFile as error:
            raise CommandError(f"Cannot read {path}. {error}", returncode=CANNOT_READ) from error
        if people.header.ignored:
            self.note(f"Ignored columns: {', '.join(people.header.ignored)}")
        return people

    def read_subjects(self, options: dict[str, Any], usual_years: str) -> tuple[list["Subject"], str]:
        """From --data or --years, with a name for where they came from."""
        from predictor.ml import nhanes, nhanes_files
        from predictor.ml.cohort import Subject

        if not (path := options["data"]):
            try:
                cycles = nhanes_files.cycles_in(options["years"] or usual_years)
                return nhanes.load(settings.DATASETS, cycles), nhanes_files.describe(cycles)
            except nhanes_files.DataError as error:
                raise CommandError(str(error), returncode=CANNOT_READ) from error
        people = list(self.read_people(path, options))
        if refused := [person for person in people if person.checked.problems]:
            first = refused[0]
            self.note(f"Left out {len(refused):,} rows with problems. Row {first.id}, {first.checked.problems[0]}")
        return [Subject(one.checked.answers, id=one.id) for one in people if not one.checked.problems], path.name

    def add_data_arguments(self, parser: ArgumentParser, usual_years: str) -> None:
        source = parser.add_mutually_exclusive_group()
        source.add_argument("--data", type=Path, metavar="FILE", help="people with an HbA1c or a fasting glucose")
        source.add_argument("--years", help=f"NHANES cycles (default: {usual_years})")

    def load_model(self, options: dict[str, Any]) -> "Model":
        """The file given, or else the active model, or else the shipped one."""
        from predictor.ml.model import SHIPPED, Model, ModelError

        path = options["model"]
        try:
            if not path and database.has_table(TrainedModel._meta.db_table):
                active = TrainedModel.objects.filter(questionnaire=options["questionnaire"], active=True)
                if not TrainedModel.objects.filter(sha256=hashlib.sha256(SHIPPED.read_bytes()).hexdigest()).exists():
                    active = active.filter(shipped=False)  # just upgraded: the next worker will switch to the new one
                if content := active.values_list("file", flat=True).first():
                    return Model.from_bytes(bytes(content))
            with (path or SHIPPED).open("rb") as file:
                return Model.from_bytes(file.read(MOST_MODEL_BYTES))
        except (OSError, ModelError) as error:
            reason = f"{error.strerror}." if isinstance(error, OSError) else error
            raise CommandError(f"Cannot use the model {path or 'in use'}. {reason}", returncode=CANNOT_READ) from error
