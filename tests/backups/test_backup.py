import errno
import json
import os
import sqlite3
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest
from django.core.management import CommandError

from diabetesapp import home
from predictor.models import AuditEntry
from tests.every_table import add_patient
from tests.service import wait_for


def unpacked(backup, folder):
    with ZipFile(backup) as archive:
        return closing(sqlite3.connect(archive.extract("database.sqlite3", folder)))


def test_a_backup_made_while_forms_arrive_is_of_one_instant(either, tmp_path, monkeypatch):
    clinic, stop, stored = either, threading.Event(), []

    def send_forms():
        with clinic.connected():
            while not stop.wait(0.02):
                stored.append(add_patient(f"Person {len(stored)}").pk.hex)

    def wait_for_a_form():
        so_far = len(stored)
        wait_for(lambda: len(stored) > so_far, pause=0.005)

    def copy_a_table(cursor, statement, copy=psycopg.Cursor.copy):
        if "predictor_" in statement:
            wait_for_a_form()
        return copy(cursor, statement)

    monkeypatch.setattr(psycopg.Cursor, "copy", copy_a_table)
    with clinic.entered():
        sender = threading.Thread(target=send_forms)
        sender.start()
        try:
            wait_for_a_form()
            before = list(stored)
            clinic.run("backup", tmp_path / "busy.zip")
            wait_for_a_form()
        finally:
            stop.set()
            sender.join()
    with unpacked(tmp_path / "busy.zip", tmp_path) as copy:

        def among(query):
            return {key for (key,) in copy.execute(query)} & set(stored)

        kept = among("SELECT id FROM predictor_assessment")
        assert set(before) <= kept < set(stored)
        assert kept == set(stored[: len(kept)]) == among("SELECT assessment_id FROM predictor_result")
        assert kept == among("SELECT subject_id FROM predictor_auditentry")
        assert copy.execute("SELECT count(*) FROM predictor_patient WHERE name LIKE 'Person %'").fetchone() == (
            len(kept),
        )


def test_the_file_is_private_and_audited_and_holds_no_session_or_secret_key(hill, tmp_path):
    (path := tmp_path / "nightly.zip").write_bytes(hill.backup.read_bytes())  # last night's
    assert "patients: " in hill.run("backup", path)
    with ZipFile(path) as archive:
        manifest, everything = (
            json.loads(archive.read("manifest.json")),
            b"".join(map(archive.read, archive.namelist())),
        )
    rows = hill.rows()
    assert (path.stat().st_mode & 0o777, manifest["format"]) == (0o600, 1)
    assert manifest["rows"]["predictor_patient"] == len(rows["predictor_patient"])
    for secret in (hill.key, rows["django_session"][0]["session_key"], "a sender", "a machine", ":cached"):
        assert secret.encode() not in everything
    with hill.entered():
        assert (
            AuditEntry.objects.filter(action="made a backup", kind="exported", subject_id=manifest["id"]).count() == 1
        )
    assert hill.files() == []


@pytest.mark.parametrize("name", ["hill/database.sqlite3", "hill/broker.sqlite3", "hill", "workbook.xlsx"])
def test_it_replaces_no_other_file(name, hill, tmp_path):
    with ZipFile(tmp_path / "workbook.xlsx", "w") as workbook:
        workbook.writestr("manifest.json", "{}")
    before = (tmp_path / name).stat().st_ino
    with pytest.raises(CommandError, match="exists and is not a backup"):
        hill.run("backup", tmp_path / name)
    assert (tmp_path / name).stat().st_ino == before


def test_a_full_disk_leaves_the_last_backup_and_nothing_else(hill, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (folder := tmp_path / "backups").mkdir()
    (path := folder / "nightly.zip").write_bytes(hill.backup.read_bytes())
    before = hill.rows()
    for step in ("shutil.copyfileobj", "os.fsync"):
        with monkeypatch.context() as patch:
            patch.setattr(step, full)
            with pytest.raises(CommandError, match=r"No backup was written to .*nightly.zip: No space left"):
                hill.run("backup", path)
        assert (list(folder.iterdir()), hill.files()) == ([path], [])
    assert (path.read_bytes(), hill.rows()) == (hill.backup.read_bytes(), before)


def test_a_wrong_home_or_folder_is_named(hill, empty, tmp_path):
    with pytest.raises(CommandError, match=r"There is no database to back up.*new"):
        empty().run("backup", tmp_path / "backup.zip")
    with pytest.raises(CommandError, match=r"missing/backup.zip: No such file or directory"):
        hill.run("backup", tmp_path / "missing/backup.zip")


def test_tidying_deletes_only_old_safety_copies_and_leftovers(empty):
    days_old = {
        "before-upgrade-a.zip": 31, "before-restore-b.sqlite3": 31, f"{home.UNFINISHED}c": 1, f"{home.UNFINISHED}d": 0,
        "before-upgrade-e.zip": 29, "mine.zip": 400,
    }  # fmt: skip
    with (new := empty()).entered():
        (new.home / f"{home.UNFINISHED}c/locale").mkdir(parents=True)
        for name, days in days_old.items():
            (new.home / name).touch()
            os.utime(new.home / name, (time.time() - days * 86400,) * 2)
        home.tidy()
    assert new.files() == list(days_old)[3:]


@pytest.mark.parametrize("tidy", [home.tidy, home.hold_temporary_files])
def test_an_upload_that_a_killed_process_left_is_deleted_after_an_hour(empty, monkeypatch, tidy):
    monkeypatch.setattr(tempfile, "tempdir", None)
    with (new := empty()).entered():
        home.hold_temporary_files()
        left, in_use = (Path(tempfile.mkdtemp()) for _ in range(2))
        for folder, minutes in ((left, 61), (in_use, 59)):
            (folder / "upload.csv").touch()
            os.utime(folder, (time.time() - minutes * 60,) * 2)
        tidy()
    assert list((new.home / home.TEMPORARY).iterdir()) == [in_use]
