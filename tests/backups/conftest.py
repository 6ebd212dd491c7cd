from contextlib import ExitStack

import pytest

from diabetesapp import database
from tests import every_table
from tests.installations import installation


@pytest.fixture(scope="session")
def filled(tmp_path_factory, django_db_blocker):
    """Gives the clinic on a kind of database, with a backup in `.backup` of what `.backed_up` holds."""
    made = {}

    def filled(kind):
        if kind not in made:
            folder = tmp_path_factory.mktemp(kind)
            one = stack.enter_context(installation(kind, folder / "home"))
            with one.entered():
                database.migrate()
                every_table.fill()
            one.backup, one.backed_up = folder / "backup.zip", one.rows()
            one.run("backup", one.backup)
            made[kind] = one
        return made[kind]

    with ExitStack() as stack:
        yield filled


@pytest.fixture(autouse=True)
def _own_databases(django_db_blocker):
    with django_db_blocker.unblock():
        yield


@pytest.fixture
def hill(filled, tmp_path):
    """The clinic on SQLite, for a test to change."""
    twin = filled("sqlite").copy(tmp_path / "hill")
    twin.backup = filled("sqlite").backup
    return twin


@pytest.fixture
def empty(tmp_path):
    with ExitStack() as stack:
        yield lambda kind="sqlite": stack.enter_context(installation(kind, tmp_path / "new"))


@pytest.fixture(params=["sqlite", "postgres"])
def either(request, filled, tmp_path):
    """The clinic on each database, for a test to change."""
    with installation(request.param, tmp_path / "either", like=filled(request.param)) as twin:
        yield twin
