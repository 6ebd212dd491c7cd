"""The database's tables as its own migrations left them, which may be behind this version's models."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import StateApps
from django.db.models import Model

# Their rows mean nothing at another time or on another machine.
PASSING = ("django_session", "cache", "predictor_allowance", "predictor_worker")


def migration() -> str:
    """The number of the product's last migration. Empty until it has had one."""
    return max(
        (name[:4] for app, name in MigrationRecorder(connection).applied_migrations() if app == "predictor"), default=""
    )


def unknown_migrations() -> list[str]:
    """Those that a newer version applied."""
    loader = MigrationLoader(connection)
    known = {*loader.disk_migrations, *(key for squashed in loader.replacements.values() for key in squashed.replaces)}
    return sorted(".".join(key) for key in loader.applied_migrations if key not in known)


def are_current() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def apps() -> StateApps:
    loader = MigrationLoader(connection)
    applied = [key for key in loader.applied_migrations if key in loader.graph.nodes]
    return loader.graph.make_state(applied, real_apps=loader.unmigrated_apps).apps


def models() -> list[type[Model]]:
    """One for each table, with those of many-to-many fields and the list of migrations."""
    return [MigrationRecorder.Migration, *apps().get_models(include_auto_created=True)]


def counts() -> dict[str, int]:
    with connection.cursor() as cursor:
        return {
            name: cursor.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0]
            for name in connection.introspection.table_names()
            if name not in PASSING
        }
