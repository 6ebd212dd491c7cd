import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError

from diabetesapp import database
from diabetesapp.backups import tables


@pytest.fixture(scope="module")
def earlier(filled, tmp_path_factory, django_db_blocker):
    with django_db_blocker.unblock():
        clinic = filled("sqlite").copy(tmp_path_factory.mktemp("earlier") / "home")
        clinic.run("migrate", "predictor", "0005", "--verbosity=0")
    return clinic


def test_the_embedded_database_is_backed_up_before_it_is_migrated(earlier, empty, tmp_path):
    with (clinic := earlier.copy(tmp_path / "home")).entered():
        database.migrate()
        database.migrate()
        assert database.is_current()
    (kept,) = clinic.files()
    assert kept.startswith("before-upgrade-")
    assert kept.endswith("-from-0005.zip")
    (other := empty()).run("restore", clinic.home / kept)
    assert other.rows()["predictor_patient"] == clinic.rows()["predictor_patient"] != []


def test_it_is_not_migrated_when_that_backup_fails(earlier, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with (clinic := earlier.copy(tmp_path / "home")).entered(), monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        with pytest.raises(CommandError, match=r"not upgraded, because it could not be backed up.*No space left"):
            database.migrate()
        assert tables.migration() == "0005"
    assert clinic.files() == []
    assert "could not" not in clinic.run("backup", tmp_path / "elsewhere.zip")


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_two_processes_can_start_together(kind, empty, earlier, tmp_path):
    def start(_):
        with clinic.connected():
            database.migrate()
            return database.is_current()

    clinic = earlier.copy(tmp_path / "home") if kind == "sqlite" else empty(kind)
    with clinic.entered(), ThreadPoolExecutor(2) as pool:
        assert list(pool.map(start, range(2))) == [True, True]
