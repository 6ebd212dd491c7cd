"""Whether the database is there, and bringing it up to date."""

from pathlib import Path

from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from . import home


def connect() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise CommandError(f"Cannot open the database: {error}", returncode=2) from error


def has_table(name: str) -> bool:
    """It does not create a SQLite file by asking."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    connect()
    return name in connection.introspection.table_names()


def is_current() -> bool:
    connect()
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def migrate() -> None:
    home.create()
    if not is_current():
        call_command("migrate", verbosity=0, skip_checks=True)
    call_command("createcachetable", verbosity=0)
