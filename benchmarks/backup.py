"""Backing up and restoring 100,000 patients, beside each database's own tools. It needs about 6 GB of disk.

The clinic is the demo's, scored by the real model, and then copied 500 times over.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.service import Service, Unavailable, postgres_and_redis

from .report import table

COPIES = 500
DEMO = """
from diabetesapp import database
from predictor.management import demo_clinic
from predictor.tasks import scoring
database.migrate()
scoring.prepare()
visits = demo_clinic.create()
scoring.drain()
for visit in visits:
    visit.follow_up()
scoring.drain()
"""
# The columns in which each copy differs.
KEYS = {
    "patient": ("id",),
    "assessment": ("id", "patient_id", "request_key"),
    "result": ("id", "assessment_id"),
    "entry": ("id", "patient_id"),
    "auditentry": ("subject_id", "patient_id"),
}
SQLITE_BACKUP = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).backup(sqlite3.connect(sys.argv[2]))"


def fill(service, path):
    made = service.run("shell", "--no-imports", "-c", DEMO)
    assert made.returncode == 0, made.stderr
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
        for name, keys in KEYS.items():
            described = database.execute(f"PRAGMA table_info(predictor_{name})")
            columns = [column for _, column, *_ in described if column != "id" or "id" in keys]
            values = [f"printf('%03x', n) || substr({one}, 5) || 'f'" if one in keys else f'"{one}"' for one in columns]
            database.execute(f"""
                WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {COPIES - 1})
                INSERT INTO predictor_{name} ("{'", "'.join(columns)}")
                SELECT {", ".join(values)} FROM copies CROSS JOIN predictor_{name}
            """)
        counts = (database.execute(f"SELECT count(*) FROM predictor_{name}").fetchone()[0] for name in KEYS)
        print(", ".join(f"{name}: {count:,}" for name, count in zip(KEYS, counts, strict=True)))
    print(f"SQLite file: {path.stat().st_size / 1e6:,.0f} MB", flush=True)


def timed(title, command, environment=None, writes=None):
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, title
    size = f"{writes.stat().st_size / 1e6:,.0f} MB" if writes else ""
    seconds = (f"{span:.1f} s" for span in (time.perf_counter() - started, usage.ru_utime + usage.ru_stime))
    row = [title, *seconds, f"{usage.ru_maxrss / 1024:.0f} MB", size]
    print(*row, sep=", ", flush=True)
    return row


def ours(title, service, command, file):
    line = [sys.executable, "-m", "diabetesapp", command, file]
    return timed(f"`{command}`, {title}", line, service.environment, file if command == "backup" else None)


def on_sqlite(folder, file):
    first, second, copy = Service(folder / "first"), Service(folder / "second"), folder / "copy.sqlite3"
    fill(first, path := folder / "first/home/database.sqlite3")
    yield ours("SQLite", first, "backup", file)
    yield timed("SQLite's backup API, uncompressed", [sys.executable, "-c", SQLITE_BACKUP, path, copy], writes=copy)
    copy.unlink()
    shutil.rmtree(first.folder)
    yield ours("SQLite", second, "restore", file)
    shutil.rmtree(second.folder)


def on_postgres(folder, file):
    dump = folder / "dump"
    with postgres_and_redis() as first, postgres_and_redis() as second:
        service = Service(folder / "third", **first)
        yield ours("PostgreSQL", service, "restore", file)
        yield ours("PostgreSQL", service, "backup", file)
        if shutil.which("pg_dump"):
            yield timed("`pg_dump -Fc -Z1`", ["pg_dump", "-Fc", "-Z1", "-f", dump, first["DATABASE_URL"]], writes=dump)
            yield timed("`pg_restore -1`", ["pg_restore", "-1", "-d", second["DATABASE_URL"], dump])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        places = Path(name), Path(name, "backup.zip")
        rows = list(on_sqlite(*places))
        try:
            rows += on_postgres(*places)
        except Unavailable as reason:
            print(f"PostgreSQL was not measured: {reason}")
    table("Backup and restore", ["", "Time", "Its own CPU", "Peak memory", "File"], rows)
