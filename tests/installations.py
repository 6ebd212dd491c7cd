"""Installations that this process can step into: a home, a key and a database of their own."""

import io
import os
import shutil
import uuid
from contextlib import closing, contextmanager
from unittest import mock
from urllib.parse import urlsplit

import dj_database_url
import psycopg
import pytest
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connections
from django.db.migrations.recorder import MigrationRecorder
from django.db.utils import ConnectionHandler
from django.test import override_settings

from diabetesapp import home
from tests.service import POSTGRES

EMBEDDED = {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": "PRAGMA journal_mode=WAL"}


class Installation:
    def __init__(self, folder, url=""):
        self.home, self.key = folder, uuid.uuid4().hex
        self.file = folder / home.DATABASE
        embedded = {"ENGINE": "django.db.backends.sqlite3", "NAME": self.file, "OPTIONS": EMBEDDED}
        self.database = dj_database_url.parse(url) if url else embedded

    def copy(self, folder):
        """Of one on SQLite, which is quicker than migrating another."""
        shutil.copytree(self.home, folder)
        twin = Installation(folder)
        twin.key = self.key
        return twin

    @contextmanager
    def connected(self):
        """All that another thread needs."""
        usual, own = connections["default"], ConnectionHandler({"default": dict(self.database)})["default"]
        connections["default"] = own
        try:
            with closing(own):
                yield own
        finally:
            connections["default"] = usual

    @contextmanager
    def entered(self):
        with (
            mock.patch.dict(os.environ, DIABETESAPP_HOME=str(self.home)),
            mock.patch("diabetesapp.server.stop_on_signals"),  # the signals are pytest's
            override_settings(SECRET_KEY=self.key),
            self.connected() as connection,
        ):
            home.create()
            try:
                yield connection
            finally:
                ContentType.objects.clear_cache()

    def run(self, *arguments):
        """Gives what the command says to its user."""
        said = io.StringIO()
        with self.entered():
            call_command(*map(str, arguments), stderr=said)
        return said.getvalue()

    def rows(self):
        """Every value of every table, as the product reads it."""
        with self.entered():
            return {
                model._meta.db_table: list(model._base_manager.order_by("pk").values())
                for model in (MigrationRecorder.Migration, *apps.get_models(include_auto_created=True))
            }

    def files(self):
        """Those beyond what every home has."""
        usual = (home.DATABASE, home.BROKER, home.SECRET_KEY, home.LOCK)
        return sorted(path.name for path in self.home.iterdir() if not path.name.startswith(usual))


@contextmanager
def installation(kind, folder, like=None):
    """On `sqlite` or `postgres`. It is empty, or a copy of `like`."""
    if kind == "sqlite":
        yield like.copy(folder) if like else Installation(folder)
        return
    try:
        admin = psycopg.connect(POSTGRES, autocommit=True, connect_timeout=3)
    except psycopg.OperationalError:
        pytest.skip("PostgreSQL does not answer at TEST_POSTGRES_URL")
    name = f"diabetesapp_{uuid.uuid4().hex}"
    with admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {like.database['NAME'] if like else 'DEFAULT'}")
        try:
            yield Installation(folder, urlsplit(POSTGRES)._replace(path=name).geturl())
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
