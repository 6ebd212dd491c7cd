import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from diabetesapp import database, home, server
from diabetesapp.backups import making, tables
from diabetesapp.backups.failures import OF_DATABASES, explained, refusal
from predictor.actions import backups
from predictor.management.options import Base
from predictor.models import AuditEntry


class Command(Base):
    help = "Save the whole installation in one file, while the service runs. The file is not encrypted."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a new file, an older backup, or - for standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        server.stop_on_signals()
        piped = options["file"] == "-"
        called = "standard output" if piped else options["file"]
        if piped and sys.stdout.isatty():
            raise refusal("A backup is not for a terminal. Name a file, or redirect the output.")
        with explained(f"No backup was written to {called}"):
            if not database.has_table(AuditEntry._meta.db_table):
                raise refusal(f"There is no database to back up. Check DATABASE_URL, or the home: {home.folder()}")
            manifest = making.to_stream(sys.stdout.buffer) if piped else making.to_file(Path(called))
        self.note(f"Backed up to {called} ({manifest.summary}).")
        try:
            backups.record(backups.MADE, manifest.id, tables.apps().get_model(AuditEntry._meta.label))
        except OF_DATABASES as error:
            self.note(f"The backup is whole, but the audit log could not record it: {error}")
