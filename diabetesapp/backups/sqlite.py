"""Copying out of the embedded database and into it, while other processes use it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections
from django.db.utils import ConnectionHandler

from .failures import is_damage

PAGES_AT_A_TIME = 32  # fewer than the emptiest database has, so that the first step is never the last


@contextmanager
def as_the_database(path: Path) -> Iterator[None]:
    """For this thread, every query and action goes to a scratch file instead. It need not survive a crash."""
    folder = str(path.parent).replace("'", "''")
    options = {"init_command": "PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF; PRAGMA secure_delete=ON"}
    settings = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    scratch, usual = ConnectionHandler({DEFAULT_DB_ALIAS: settings})[DEFAULT_DB_ALIAS], connections[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = scratch
    with closing(scratch), closing(sqlite3.connect(":memory:")) as process:
        try:
            process.execute(f"PRAGMA temp_store_directory='{folder}'")  # a large sort spills names to disk
            yield
        finally:
            connections[DEFAULT_DB_ALIAS] = usual
            process.execute("PRAGMA temp_store_directory=''")


def is_damaged() -> bool:
    """It reads the whole file. An error's own code is no guide: a damaged page can be reported as a full disk."""
    try:
        with connection.cursor() as cursor:
            return bool(cursor.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)])
    except DatabaseError as error:
        if is_damage(error):
            return True
        raise


def copy_to(path: Path) -> None:
    """As of one instant. It holds up no writer, and leaves out the free pages, where deleted rows linger."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(path)])


def replace_with(path: Path, once_locked: Callable[[], None]) -> None:
    """In one transaction. `once_locked` still reads the old rows, to which nobody can add any more."""
    waiting = [once_locked]

    def after_a_step(status: int, remaining: int, total: int) -> None:
        if status == sqlite3.SQLITE_OK and waiting:
            waiting.pop()()

    connection.ensure_connection()  # which turns on the write-ahead log
    with closing(sqlite3.connect(path)) as new, closing(sqlite3.connect(connection.settings_dict["NAME"])) as old:
        try:
            new.backup(old, pages=PAGES_AT_A_TIME, progress=after_a_step)
        finally:
            with suppress(sqlite3.Error):  # The log has grown as large as the database. This only frees the space.
                old.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def move_aside(to: Path) -> None:
    """With its log, which may hold the latest rows. An empty file takes its place."""
    connection.close()
    path = Path(connection.settings_dict["NAME"])
    for ending in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{to}{ending}")
    to.touch()  # its age counts from now
    path.touch(mode=0o600)
