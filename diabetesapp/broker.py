"""The embedded broker: kombu's SQLAlchemy transport on a SQLite file of its own."""

import sqlite3
from contextlib import closing

from django.conf import settings

from . import home
from .celery import SCORING, TRAINING, app

# Each poll costs CPU, and only a patient notices the wait.
POLL_SECONDS = {SCORING: 0.1, TRAINING: 0.5}


def prepare() -> None:
    """Make the tables and queues before the workers start, since they would race to do it."""
    if settings.REDIS_URL:
        return
    _execute("PRAGMA journal_mode=WAL")
    with app.connection_for_write() as connection:
        for queue in POLL_SECONDS:
            connection.default_channel.queue_declare(queue)


def poll_for(queue: str) -> None:
    # As a transport option it would be passed on to SQLAlchemy's create_engine, which refuses it.
    if not settings.REDIS_URL:
        from kombu.transport.sqlalchemy import Transport

        Transport.polling_interval = POLL_SECONDS[queue]


def delete_consumed() -> None:
    """The transport keeps every message that it has delivered, and polls get slower as they pile up."""
    if not settings.REDIS_URL:
        _execute("DELETE FROM kombu_message WHERE NOT visible")


def _execute(statement: str) -> None:
    with closing(sqlite3.connect(home.folder() / home.BROKER, isolation_level=None)) as connection:
        connection.execute(statement)
