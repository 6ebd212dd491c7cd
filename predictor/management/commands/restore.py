import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from diabetesapp import server
from diabetesapp.backups.failures import refusal
from predictor.management.options import Base
from predictor.management.restoring import Restore


class Command(Base):
    help = "Bring a backup in, on SQLite or PostgreSQL, whichever it came from. The service may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a backup, or - for standard input")
        parser.add_argument("--overwrite", action="store_true", help="replace the data that is here, and keep a copy")

    def handle(self, *args: Any, **options: Any) -> None:
        server.stop_on_signals()
        piped, path = options["file"] == "-", Path(options["file"])
        if piped and sys.stdin.isatty():
            raise refusal("Name a backup, or redirect the input from one.")
        if not piped and not path.is_file():
            raise refusal(f"There is no file {path}.")
        manifest = Restore(sys.stdin.buffer if piped else path, options["overwrite"], self.note).run()
        self.note(f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC ({manifest.summary}).")
