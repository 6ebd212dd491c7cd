from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from predictor.management.options import Base
from predictor.ml import nhanes_files


class Command(Base):
    help = "Download the public training data (NHANES 2001-2016, about 290 MB), and check every file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--from", dest="address", default=nhanes_files.PUBLISHER, help="a mirror's address")

    def handle(self, *args: Any, **options: Any) -> None:
        folder, files = settings.DATASETS, nhanes_files.all_files()

        def saved(file: nhanes_files.SurveyFile) -> None:
            self.note(f"{files.index(file) + 1} of {len(files)}: {file.name}, {file.rows:,} rows")

        try:
            nhanes_files.download(folder, files, saved, options["address"])
            for file in files:
                file.read(folder)
        except nhanes_files.DataError as error:
            raise CommandError(str(error)) from error
        self.stdout.write(f"NHANES is in {folder}: {len(files)} files, each with the expected columns and rows.")
