from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from predictor.management.options import Base
from predictor.ml import nhanes_files, public_data
from predictor.ml.downloads import DataError


class Command(Base):
    help = "Download the public training data (NHANES, BRFSS and Pima), and check every file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--from", dest="mirror", default="", metavar="ADDRESS", help="a mirror")

    def handle(self, *args: Any, **options: Any) -> None:
        """One publisher's failure does not hold up the others."""
        folder, mirror, failures = settings.DATASETS, options["mirror"], []
        try:
            self._nhanes(mirror)
        except DataError as error:
            failures.append(str(error))
        for file in public_data.FILES.values():
            try:
                file.download(folder, mirror)
                self.stdout.write(f"{file.source} is in {folder / file.name}: {len(file.read(folder)):,} rows.")
            except DataError as error:
                if file.published_rows or (folder / file.name).exists():
                    failures.append(str(error))
                else:
                    self.stdout.write(f"{file.source} needs a browser. {error}")
        if failures:
            raise CommandError("\n".join(failures))

    def _nhanes(self, mirror: str) -> None:
        folder, files = settings.DATASETS, nhanes_files.all_files()

        def saved(file: nhanes_files.SurveyFile) -> None:
            self.note(f"{files.index(file) + 1} of {len(files)}: {file.name}, {file.rows:,} rows")

        nhanes_files.download(folder, files, saved, mirror or nhanes_files.PUBLISHER)
        for file in files:
            file.read(folder)
        self.stdout.write(f"NHANES is in {folder}: {len(files)} files, each with the expected columns and rows.")
