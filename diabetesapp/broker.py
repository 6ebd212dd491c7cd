"""The embedded broker: a kombu transport on a SQLite file of its own.

Every message is the same nudge, so a queue keeps only the latest, and losing the file loses nothing. kombu's SQLAlchemy
transport keeps every message that it has delivered, and goes deaf for good when its file is deleted.
"""

import sqlite3
import time
from contextlib import closing, suppress
from queue import Empty
from typing import Any

from celery.worker.state import maybe_shutdown
from kombu.transport import virtual
from kombu.utils.json import dumps, loads

from . import home

FRESH_SECONDS = 5  # the sweep has found an older nudge's job by now


class Channel(virtual.Channel):
    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        _execute("REPLACE INTO nudge VALUES (?, ?)", queue, dumps(message))

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        maybe_shutdown()  # Celery's own loop looks only every two seconds, which Ctrl-C would wait for
        with suppress(sqlite3.Error, OSError):  # the sweep finds the job
            # Opening the file at every poll would be most of what an idle service does.
            if time.time() - (home.folder() / home.BROKER).stat().st_mtime < FRESH_SECONDS and self._size(queue):
                for (message,) in _execute("DELETE FROM nudge WHERE queue = ? RETURNING message", queue):
                    return loads(message)
        raise Empty

    def _size(self, queue: str) -> int:
        with suppress(sqlite3.Error, OSError):
            return len(_execute("SELECT 1 FROM nudge WHERE queue = ?", queue))
        return 0


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "sqlite"


def _execute(statement: str, *values: str) -> list[Any]:
    """Each opens the file anew, so that one which was deleted or damaged is replaced."""
    if not (path := home.folder() / home.BROKER).exists():
        path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as connection:
            connection.executescript(
                "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;"
                "CREATE TABLE IF NOT EXISTS nudge (queue TEXT PRIMARY KEY, message TEXT)"
            )
            return connection.execute(statement, values).fetchall()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            path.unlink(missing_ok=True)
        raise
