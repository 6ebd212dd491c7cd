"""Backing up the running clinic and restoring it elsewhere, beside each database's own tools."""

import re
import shutil
import sys

from .clinic import installation
from .measuring import Figure, command

TITLE = "Backups: time, peak memory, file"
SQLITE_BACKUP = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).backup(sqlite3.connect(sys.argv[2]))"
OWN_BACKUP = "SQLite's backup API, or `pg_dump -Fc -Z1`"


def with_size(figure, file):
    return Figure(figure.value, f"{figure}, {file.stat().st_size / 1e6:,.0f} MB")


def in_a_clinic(clinic):
    with installation(clinic.stack) as elsewhere:
        figure, _, made = clinic.timed("backup", file := elsewhere.folder / "backup.zip")
        yield "`backup`", with_size(figure, file)
        figure, _, restored = elsewhere.timed("restore", file)
        assert re.search(r"\(.*patients.*\)", made)[0] in restored, (made, restored)  # the counts of rows
        yield "`restore`", figure
    with installation(clinic.stack) as elsewhere:
        file = elsewhere.folder / "copy"
        if clinic.stack == "embedded":
            line = [sys.executable, "-c", SQLITE_BACKUP, clinic.folder / "home/database.sqlite3", file]
            yield OWN_BACKUP, with_size(command(line)[0], file)
        elif shutil.which("pg_dump"):
            source, target = (one.environment["DATABASE_URL"] for one in (clinic, elsewhere))
            yield OWN_BACKUP, with_size(command(["pg_dump", "-Fc", "-Z1", "-f", file, source])[0], file)
            yield "`pg_restore -1`", command(["pg_restore", "-1", "-d", target, file])[0]
