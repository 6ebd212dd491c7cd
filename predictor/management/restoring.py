"""A restore. All the work is done on a scratch copy, which then takes the database's place in one transaction."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from diabetesapp import database, home
from diabetesapp.backups import archive, making, postgres, sqlite, tables
from diabetesapp.backups.archive import Manifest
from diabetesapp.backups.failures import OF_DATABASES, explained, refusal
from predictor import installed
from predictor.actions import backups, patients, trained_models
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.ml.model_file import read_metadata
from predictor.models import AuditEntry, TrainedModel

NOT_WITHOUT_ASKING = "Nothing was restored. To replace it, add --overwrite: a copy of it is then kept in the home."


@dataclass(frozen=True)
class Restore:
    source: Path | IO[bytes]
    overwrite: bool
    note: Callable[[str], None]

    @property
    def called(self) -> str:
        return str(self.source) if isinstance(self.source, Path) else "The input"

    def run(self) -> Manifest:
        with explained("Nothing was restored"), database.one_change_at_a_time(), home.scratch() as folder:
            erasures, copy = self._look_at_the_database(), folder / archive.DATABASE
            manifest = self._unpack(folder)
            with sqlite.as_the_database(copy):
                self._check(manifest)
                self._bring_up_to_date(manifest, erasures)
            self._put_in_place(copy, erasures)
            with explained("The database was restored, but the last step failed"):
                call_command("createcachetable", verbosity=0)
                self._add_translations(folder / archive.LOCALE)
        return manifest

    def _look_at_the_database(self) -> list[dict[str, Any]]:
        """Gives the erasures that it knows of."""
        try:
            self._has_data_to_keep()
            return backups.erasures()
        except OF_DATABASES as error:
            if not _is_damaged():
                raise
            if not self.overwrite:
                raise refusal(f"The database is damaged, and may hold data. {NOT_WITHOUT_ASKING}") from error
            self.note("The database's audit log cannot be read. Erase again anyone who was erased after the backup.")
            return []

    def _has_data_to_keep(self) -> bool:
        """Anything but what starting the service puts there."""
        ours = {name for name in connection.introspection.table_names() if name.startswith("predictor_")}
        with connection.cursor() as cursor:
            for name in sorted(ours - {*tables.PASSING, AuditEntry._meta.db_table}):
                condition = "NOT shipped" if name == TrainedModel._meta.db_table else "true"
                if cursor.execute(f"SELECT 1 FROM {name} WHERE {condition} LIMIT 1").fetchone():
                    if not self.overwrite:
                        raise refusal(f"The database already holds data. {NOT_WITHOUT_ASKING}")
                    return True
        return False

    def _unpack(self, folder: Path) -> Manifest:
        if isinstance(self.source, Path):
            return archive.unpack(self.source, self.called, folder)
        received = folder / "received.zip"  # a zip is read from its end
        with received.open("wb") as out:
            shutil.copyfileobj(self.source, out, archive.CHUNK)
        manifest = archive.unpack(received, self.called, folder)
        received.unlink()
        return manifest

    def _check(self, manifest: Manifest) -> None:
        if sqlite.is_damaged() or (tables.counts(), tables.migration()) != (manifest.rows, manifest.migration):
            raise refusal(f"{self.called} is damaged: its database is not what its manifest says. Use another copy.")
        if unknown := tables.unknown_migrations():
            raise refusal(
                f"{self.called} is from a newer version of diabetesapp ({manifest.version}, with {unknown[0]}). "
                "Upgrade diabetesapp first."
            )

    def _bring_up_to_date(self, manifest: Manifest, erasures: list[dict[str, Any]]) -> None:
        if not database.is_current():
            call_command("migrate", verbosity=0, skip_checks=True)
        call_command("createcachetable", verbosity=0)
        patients.refresh_after_upgrade()
        backups.reseal_second_factors(manifest.second_factor_key)
        erased, unknown = backups.erase_again(erasures)
        if erased:
            self.note(f"Patients who were erased after the backup, and stay erased: {erased:,}.")
        if unknown:
            self.note("Its uploaded files and rejected rows may hold an erased person, and are left out.")
        for name in QUESTIONNAIRES:  # A worker does this only as it starts, and one may be running.
            content = installed.shipped(name).read_bytes()
            trained_models.store(content=content, metadata=read_metadata(content), shipped=True)
        backups.record(backups.RESTORED, manifest.id)

    def _put_in_place(self, copy: Path, erasures: list[dict[str, Any]]) -> None:
        kept = f"{home.folder() / home.BEFORE_RESTORE}{timezone.now():%Y-%m-%d-%H%M%S-%f}"

        def keep_what_is_there() -> None:
            """Under the lock, so the copy has every form that was acknowledged."""
            if backups.erasures() != erasures:
                raise refusal("Nothing was restored, because a patient was erased meanwhile. Run the command again.")
            if self._has_data_to_keep():
                making.to_file(Path(f"{kept}.zip"))
                self.note(f"What the database held is kept in {kept}.zip.")

        try:
            (sqlite if connection.vendor == "sqlite" else postgres).replace_with(copy, keep_what_is_there)
        except OF_DATABASES:
            if not (self.overwrite and _is_damaged()):
                raise
            sqlite.move_aside(Path(f"{kept}.sqlite3"))
            self.note(f"The damaged database is kept as {kept}.sqlite3. If the service is running, restart it.")
            sqlite.replace_with(copy, lambda: None)

    def _add_translations(self, folder: Path) -> None:
        for path in sorted(folder.iterdir()):
            target = home.folder() / archive.LOCALE / path.name
            target.parent.mkdir(mode=0o700, exist_ok=True)
            if target.exists():
                if target.read_bytes() == path.read_bytes():
                    continue
                aside = target.replace(target.with_suffix(f".replaced-{timezone.now():%Y-%m-%d-%H%M%S}"))
                self.note(f"The translation that was there is kept as {aside}.")
            shutil.move(path, target)
            self.note(f"The translation {target} is used from the service's next start.")


def _is_damaged() -> bool:
    return connection.vendor == "sqlite" and sqlite.is_damaged()
