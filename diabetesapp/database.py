"""Whether the database is there, and bringing it up to date."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.core.management import call_command
from django.db import DatabaseError, Error, connection
from django.utils import timezone

from . import home
from .backups import making, tables
from .backups.failures import explained, is_damage, refusal

ADVISORY_LOCK = int.from_bytes(b"diabetes")
LONGEST_WAIT = 24 * 3600  # seconds


def connect() -> None:
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        advice = ". It is damaged: `restore FILE --overwrite` brings back a backup." * is_damage(error)
        raise refusal(f"Cannot open the database: {error}{advice}") from error


def has_table(name: str) -> bool:
    """It does not create a SQLite file by asking."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    connect()
    return name in connection.introspection.table_names()


def is_current() -> bool:
    """It refuses a database that is ahead, since this version would misread it."""
    connect()
    if unknown := tables.unknown_migrations():
        raise refusal(
            f"A newer version of diabetesapp has upgraded this database ({unknown[0]}). Install that version again, "
            "or restore a backup from before the upgrade."
        )
    return tables.are_current()


def migrate() -> None:
    home.create()
    with one_change_at_a_time():
        if not is_current():
            if connection.vendor == "sqlite" and (last := tables.migration()):
                _keep_a_copy(last)
            call_command("migrate", verbosity=0, skip_checks=True)
        call_command("createcachetable", verbosity=0)


def _keep_a_copy(migration: str) -> None:
    # With no time of day in the name, a start that fails again and again does not fill the disk.
    path = home.folder() / f"{home.BEFORE_UPGRADE}{timezone.now():%Y-%m-%d}-from-{migration}.zip"
    with explained(f"The database was not upgraded, because it could not be backed up to {path}"):
        making.to_file(path)
    print(f"Upgrading the database. A backup from before is in {path}.", file=sys.stderr)


@contextmanager
def one_change_at_a_time() -> Iterator[None]:
    """Upgrades and restores take turns. Either kind of lock ends with its process."""
    if connection.vendor == "sqlite":
        path = home.folder() / home.LOCK
        path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=LONGEST_WAIT)) as lock:
            lock.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
            yield
        return
    connect()
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
    try:
        yield
    finally:
        with suppress(Error), connection.cursor() as cursor:  # a lost connection has let go already
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])
