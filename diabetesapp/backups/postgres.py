"""Copying between PostgreSQL and a SQLite file, a row at a time, while other processes use the database."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from psycopg import Cursor
from psycopg.errors import DeadlockDetected

from . import sqlite, tables
from .failures import explained, refusal

# As Django stores each type in SQLite. PostgreSQL reads all of these back as they are.
AS_IN_SQLITE = {
    "uuid": "replace({}::text, '-', '')",
    "jsonb": "{}::text",
    "date": "to_char({}, 'YYYY-MM-DD')",
    "timestamp with time zone": "replace(to_char({} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US'), '.000000', '')",
}
# How to drop, and how to make again, each foreign key and each index that is not a constraint's.
KEYS_AND_INDEXES = """
    SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid) FROM pg_index
    WHERE indrelid = ANY(%(tables)s::regclass[]) AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)
    UNION ALL
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
        format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE conrelid = ANY(%(tables)s::regclass[]) AND contype = 'f'
"""


def copy_to(path: Path) -> None:
    """As of one instant. It holds up no writer."""
    source = connections[DEFAULT_DB_ALIAS]
    within_a_restore = source.in_atomic_block
    with transaction.atomic(), source.connection.cursor() as cursor:
        if not within_a_restore:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            cursor.execute("LOCK django_migrations IN ACCESS SHARE MODE")  # a restore ends before the snapshot begins
        models = _our_models()
        selects = {model: _select(model) for model in models if model._meta.db_table not in tables.PASSING}
        # The editor makes the indexes as it closes, which is quicker than keeping them up row by row.
        with sqlite.as_the_database(path), connection.schema_editor() as editor:
            for model in models:
                if not model._meta.auto_created:
                    editor.create_model(model)
            for model, select in selects.items():
                places = ", ".join("?" for _ in model._meta.concrete_fields)
                insert = f"INSERT INTO {model._meta.db_table} ({_columns(model)}) VALUES ({places})"
                types = [column.type_code for column in cursor.execute(f"{select} LIMIT 0").description]
                with cursor.copy(f"COPY ({select}) TO STDOUT (FORMAT BINARY)") as copy:
                    copy.set_types(types)
                    connection.connection.executemany(insert, copy.rows())


def replace_with(path: Path, once_locked: Callable[[], None]) -> None:
    """In one transaction, with a file that is up to date. Tables that are not the product's are left alone.

    `once_locked` still reads the old rows, to which nobody can add any more.
    """
    connection.ensure_connection()
    with transaction.atomic(), connection.connection.cursor() as cursor, closing(sqlite3.connect(path)) as source:
        present = connection.introspection.table_names()
        old = [model._meta.db_table for model in _our_models() if model._meta.db_table in present]
        _lock(old)
        once_locked()
        if not tables.are_current():
            if old:
                cursor.execute(f"DROP TABLE {', '.join(old)}")
            executor = MigrationExecutor(connection)
            executor.migrate(executor.loader.graph.leaf_nodes())
        models = tables.models()
        names = [model._meta.db_table for model in models]
        cursor.execute(f"TRUNCATE {', '.join(names)} RESTART IDENTITY")  # so a rollback puts the sequences back too
        with _without_keys_and_indexes(cursor, names):
            for model, name in zip(models, names, strict=True):
                with (
                    explained(f"Nothing was restored, because PostgreSQL did not take the table {name}"),
                    cursor.copy(f"COPY {name} ({_columns(model)}) FROM STDIN (FREEZE)") as copy,
                ):
                    for row in source.execute(f"SELECT {_columns(model)} FROM {name}"):
                        copy.write_row(row)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
        cursor.execute(f"ANALYZE {', '.join(names)}")


def _our_models() -> list[type[Model]]:
    if unknown := tables.unknown_migrations():
        raise refusal(
            f"A newer version has upgraded this database ({unknown[0]}), and this one cannot copy it. "
            "Use that version, or restore into an empty database."
        )
    return tables.models()


def _columns(model: type[Model]) -> str:
    return ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)


def _select(model: type[Model]) -> str:
    values = (
        AS_IN_SQLITE.get(str(field.db_type(connection)), "{}").format(f'"{field.column}"')
        for field in model._meta.concrete_fields
    )
    return f"SELECT {', '.join(values)} FROM {model._meta.db_table}"


def _lock(names: list[str]) -> None:
    """A request that holds one table and wants another can cross with this. Then it lets go, and asks again."""
    while names:
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(f"LOCK {', '.join(names)}")
            return
        except OperationalError as error:
            if not isinstance(error.__cause__, DeadlockDetected):
                raise


@contextmanager
def _without_keys_and_indexes(cursor: Cursor, names: list[str]) -> Iterator[None]:
    """Made afterwards, they take a fraction of the time, and the order of the tables does not matter."""
    statements = cursor.execute(KEYS_AND_INDEXES, {"tables": names}).fetchall()
    for drop, _ in statements:
        cursor.execute(drop)
    yield
    for _, make in statements:
        cursor.execute(make)
