"""What the disk and the databases raise, in words for whoever typed the command."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django import db
from django.core.management import CommandError

OF_DATABASES = (db.Error, sqlite3.Error, psycopg.Error)


def refusal(message: str) -> CommandError:
    return CommandError(message, returncode=2)


def is_damage(error: BaseException) -> bool:
    """Of a SQLite file, as opposed to a full disk or a lock."""
    code = getattr(error.__cause__ if isinstance(error, db.Error) else error, "sqlite_errorcode", 0)
    return code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def explained(attempt: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise refusal(f"{attempt}: {error.strerror or error}.") from error
    except OF_DATABASES as error:
        first_line = str(error).partition("\n")[0]  # PostgreSQL goes on to quote the row
        raise refusal(f"{attempt}: {first_line}.") from error
