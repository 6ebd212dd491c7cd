"""Writes many rows with the write lock held briefly.

`bulk_create` compiles its values inside the transaction, and on SQLite 20 rows to a statement. That takes several
times as long as the writing, and a patient's form would wait for it.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from django.db import DEFAULT_DB_ALIAS, connections, models


class Rows:
    """Made before the transaction, and written inside it."""

    def __init__(self, objects: Sequence[models.Model], on_conflict: str = "") -> None:
        """`on_conflict` is `replace` for rows whose key may be stored already, or `skip`."""
        self._connection = connection = connections[DEFAULT_DB_ALIAS]
        self._values: list[tuple[Any, ...]] = []
        if not objects:
            return
        table, quote = objects[0]._meta, connection.ops.quote_name
        self._fields = fields = [field for field in table.concrete_fields if field is not table.auto_field]
        columns = [quote(str(field.column)) for field in fields]
        replacing = ", ".join(f"{column} = EXCLUDED.{column}" for column in columns[1:])
        ending = {"": "", "skip": "ON CONFLICT DO NOTHING", "replace": f"ON CONFLICT (id) DO UPDATE SET {replacing}"}
        places = ", ".join(["%s"] * len(columns))
        self._sql = (
            f"INSERT INTO {quote(table.db_table)} ({', '.join(columns)}) VALUES ({places}) {ending[on_conflict]}"
        )
        can_copy = connection.vendor == "postgresql" and not on_conflict
        self._copy = f"COPY {quote(table.db_table)} ({', '.join(columns)}) FROM STDIN" if can_copy else ""
        by_column = []
        for field in fields:
            values = [getattr(one, field.attname) for one in objects]
            if isinstance(field, models.JSONField):
                by_column.append([field.get_db_prep_save(value, connection) for value in values])
            else:  # most columns repeat a few values
                prepared = {value: field.get_db_prep_save(value, connection) for value in set(values)}
                by_column.append(list(map(prepared.__getitem__, values)))
        self._values = list(zip(*by_column, strict=True))

    def for_each(self, names: Sequence[str], values: Iterable[Any]) -> Self:
        """Repeats its one row with each value in all these fields. They are sorted, which an index takes in faster."""
        (row,), places = self._values, [[field.name for field in self._fields].index(name) for name in names]
        prepared = sorted(self._fields[places[0]].get_db_prep_save(value, self._connection) for value in values)
        columns = (prepared if place in places else [cell] * len(prepared) for place, cell in enumerate(row))
        self._values = list(zip(*columns, strict=True))
        return self

    def write(self) -> None:
        if not self._values:
            return
        with self._connection.cursor() as cursor:
            if not self._copy:
                cursor.executemany(self._sql, self._values)
                return
            with self._connection.wrap_database_errors, cursor.copy(self._copy) as copy:
                for row in self._values:
                    copy.write_row(row)


def renew_statistics(*tables: type[models.Model]) -> None:
    """After many new rows. Until PostgreSQL gets round to it, it plans as if the tables were as small as before."""
    if (connection := connections[DEFAULT_DB_ALIAS]).vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(table._meta.db_table for table in tables)}")
