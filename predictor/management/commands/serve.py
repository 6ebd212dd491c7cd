from argparse import ArgumentParser
from typing import Any

from diabetesapp import database, home, languages, launcher, server
from predictor.actions import patients
from predictor.management.options import Base
from predictor.views.first_run import setup_path


class Command(Base):
    help = "Start the service on this computer: web and workers. Ctrl-C stops everything."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=server.PORT)

    def handle(self, *args: Any, **options: Any) -> None:
        server.stop_on_signals()
        listener = server.listen(server.LOOPBACK, options["port"])
        self.prepare()
        with launcher.workers():
            self.announce(server.address(listener))
            server.serve(listener)

    def prepare(self) -> None:
        database.migrate()
        patients.refresh_after_upgrade()
        languages.compile_all()

    def announce(self, address: str, *more: str) -> None:
        lines = [f"diabetesapp is running at {address}/", *more]
        if path := setup_path():
            lines.append(f"First, create the administrator and your clinic. This link works once:\n  {address}{path}")
        self.stdout.write("\n".join([*lines, f"Its files are in {home.folder()}. Press Ctrl-C to stop."]))
        self.stdout.flush()
