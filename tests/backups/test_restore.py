import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from zipfile import ZipFile

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal import auth as totp
from django.core.management import CommandError
from django.db.migrations.recorder import MigrationRecorder

from diabetesapp import database, sealing
from diabetesapp.backups import making
from predictor.actions import accounts
from predictor.actions.erasure import erase, labelled_uploads
from predictor.models import AuditEntry, Clinic, ImportPart, Patient, RejectedRow, TrainedModel, User
from tests import every_table
from tests.every_table import add_patient
from tests.people import WELL

LEFT_OUT = {"django_session", "predictor_allowance", "predictor_worker"}


def schema(clinic):
    """Each table's columns, keys, checks and indexes."""
    with clinic.entered() as connection, connection.cursor() as cursor:
        ask = connection.introspection
        return {
            table: (
                sorted((one.name, one.type_code, one.null_ok) for one in ask.get_table_description(cursor, table)),
                sorted(str(sorted(one.items())) for one in ask.get_constraints(cursor, table).values()),
            )
            for table in ask.table_names()
        }


def names(clinic):
    return {row["name"] for row in clinic.rows()["predictor_patient"]}


def changed(backup, path, sql="", **manifest):
    with ZipFile(backup) as old, ZipFile(path, "w") as new:
        with closing(sqlite3.connect(inner := old.extract("database.sqlite3", path.parent))) as copy:
            copy.executescript(sql)
        new.write(inner, "database.sqlite3")
        new.writestr("manifest.json", json.dumps(json.loads(old.read("manifest.json")) | manifest))
    return path


@pytest.mark.parametrize("into", ["sqlite", "postgres"])
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_restored_backup_matches_its_source_value_by_value(kind, into, filled, empty):
    source, target = filled(kind), empty(into)
    target.key = source.key
    if kind == into == "postgres":  # an earlier version's tables are there
        target.run("migrate", "contenttypes", "0001", "--verbosity=0")
    target.run("restore", source.backup)
    restored, tables = target.rows(), schema(target)
    assert tables == schema(filled(into))
    assert set(tables) == {*source.backed_up, "cache"}
    assert restored["predictor_auditentry"].pop()["action"] == "restored a backup"
    for table, rows in source.backed_up.items():
        assert rows, f"Give {table} a row in tests/every_table.py"
        assert restored[table] == ([] if table in LEFT_OUT else rows), table
    with target.entered():
        assert User.objects.filter(last_login=source.backed_up["predictor_user"][0]["last_login"]).exists()
        add_patient("Next Patient")  # whose audit row needs the next number
    assert target.files() == []


def test_data_is_overwritten_only_when_asked_and_is_then_kept(either, empty, hill):
    target = either
    with target.entered() as connection:
        add_patient("Came Later")
        connection.cursor().execute("CREATE TABLE not_ours AS SELECT 1 AS one")
    before = target.rows()
    with pytest.raises(CommandError, match=r"already holds data.*--overwrite"):
        target.run("restore", hill.backup)
    assert (target.rows(), target.files()) == (before, [])

    with target.entered() as connection:  # which stays open, as the service's does
        assert Patient.objects.filter(name="Came Later").exists()
        said = target.run("restore", hill.backup, "--overwrite")
        assert not Patient.objects.filter(name="Came Later").exists()
        assert connection.vendor == "sqlite" or "not_ours" in connection.introspection.table_names()
    (kept,) = target.files()
    assert kept.startswith("before-restore-")
    assert kept in said
    (undone := empty()).run("restore", target.home / kept)
    assert undone.rows()["predictor_patient"] == before["predictor_patient"]


def test_nothing_can_be_stored_between_the_safety_copy_and_the_swap(hill, monkeypatch):
    def copy_then_write(path, to_file=making.to_file):
        to_file(path)
        with closing(sqlite3.connect(hill.file, timeout=0)) as other:
            other.execute("UPDATE predictor_patient SET name = 'Lost'")

    before = hill.rows()
    monkeypatch.setattr(making, "to_file", copy_then_write)
    with pytest.raises(CommandError, match="Nothing was restored: database is locked"):
        hill.run("restore", hill.backup, "--overwrite")
    assert hill.rows() == before


def test_a_bad_file_is_refused_by_name_and_changes_nothing(hill, tmp_path):
    whole, before = hill.backup.read_bytes(), hill.rows()
    third = len(whole) // 3
    contents = {
        "empty": b"",
        "text": b"name,age",
        "cut": whole[:-30],
        "flip": whole[:third] + b"xx" + whole[third + 2 :],
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    renamed = "UPDATE django_migrations SET name = '0099_future' WHERE app = 'knox' AND name LIKE '0002%'"
    for path, message in {
        tmp_path / "missing": "There is no file",
        tmp_path / "empty": "empty is not a diabetesapp backup",
        tmp_path / "text": "text is not a diabetesapp backup",
        tmp_path / "cut": "cut is damaged or cut short",
        tmp_path / "flip": "flip is damaged or cut short",
        changed(hill.backup, tmp_path / "format", format=2): "has backup format 2, and this version reads up to 1",
        changed(hill.backup, tmp_path / "rows", "DELETE FROM predictor_entry"): "not what its manifest says",
        changed(hill.backup, tmp_path / "newer", renamed, version="9.0"): r"newer version .*9.0, with knox.0099_future",
    }.items():
        with pytest.raises(CommandError, match=message):
            hill.run("restore", path, "--overwrite")
    assert (hill.rows(), hill.files()) == (before, [])


def test_a_row_that_postgres_refuses_undoes_the_whole_restore(filled, tmp_path):
    target = filled("postgres")
    before = target.rows(), schema(target)
    too_long = changed(filled("sqlite").backup, tmp_path / "long", f"UPDATE predictor_patient SET sex = '{'x' * 11}'")
    with pytest.raises(CommandError, match=r"Nothing was restored.* predictor_patient: value too long") as refused:
        target.run("restore", too_long, "--overwrite")
    assert "xxx" not in str(refused.value)
    assert (target.rows(), schema(target)) == before


@pytest.mark.parametrize("damaged", [slice(0, 100), slice(-200_000, None)], ids=["header", "pages"])
def test_a_damaged_database_is_moved_aside(damaged, hill):
    content = bytearray(hill.file.read_bytes())
    content[damaged] = b"\xff" * len(content[damaged])
    hill.file.write_bytes(content)
    with pytest.raises(CommandError, match="--overwrite"):
        hill.run("restore", hill.backup)
    assert "The damaged database is kept" in hill.run("restore", hill.backup, "--overwrite")
    assert (hill.home / hill.files()[0]).read_bytes() == content
    assert "Ada Example" in names(hill)
    assert hill.file.stat().st_mode & 0o777 == 0o600


def test_a_new_machine_gets_second_factors_translations_and_a_model(hill, empty, tmp_path):
    (hill.home / "locale").mkdir()
    (hill.home / "locale/fr.po").write_text('msgid "Yes"\nmsgstr "Oui"\n')
    with hill.entered():
        TrainedModel.objects.filter(questionnaire="screening").update(active=False)
    hill.run("backup", tmp_path / "backup.zip")
    with (new := empty()).entered():  # It has been started once, and has a key of its own.
        database.migrate()
        TrainedModel.objects.create(questionnaire="pima", sha256="0", file=b"", metadata={}, shipped=True)
    new.run("restore", tmp_path / "backup.zip")
    with new.entered():
        app, codes = (Authenticator.objects.get(type=kind) for kind in ("totp", "recovery_codes"))
        now = totp.hotp_value(every_table.TOTP_SECRET, next(totp.yield_hotp_counters_from_time()))
        assert app.wrap().validate_code(totp.format_hotp_value(now))
        assert codes.wrap().validate_code(every_table.OLD_CODE)
        assert sealing.unseal(codes.data["seed"], sealing.SECOND_FACTORS) == every_table.SEED
        assert TrainedModel.objects.in_use("screening").exists()
    assert new.files() == ["locale"]
    assert "Oui" in (new.home / "locale/fr.po").read_text()


def test_an_erased_patient_does_not_come_back(hill, tmp_path):
    with hill.entered():
        patient = add_patient("Wilhelmina Forgotten").patient
    hill.run("backup", tmp_path / "with her.zip")
    with hill.entered():
        erase(patient=patient, by=User.objects.get())
    hill.run("restore", hill.backup, "--overwrite")  # from before she came, so it knows nothing of her
    assert "stay erased: 1" in hill.run("restore", tmp_path / "with her.zip", "--overwrite")
    assert "Wilhelmina Forgotten" not in names(hill)
    assert b"Wilhelmina" not in hill.file.read_bytes()
    assert len(hill.files()) == 2  # neither safety copy holds her, so both stay
    with hill.entered():
        assert (
            AuditEntry.objects.filter(kind="erased", patient_id=patient.pk, user_id=User.objects.get().pk).count() == 1
        )


def test_someone_erased_before_the_backup_and_imported_again_stays(hill, tmp_path):
    with hill.entered():
        patient = add_patient("Wilhelmina Returned").patient
        erase(patient=patient, by=None)
        patient.save(force_insert=True)  # a file's `id` column gives the same ID each time
    hill.run("backup", tmp_path / "with her.zip")
    assert "stay erased" not in hill.run("restore", tmp_path / "with her.zip", "--overwrite")
    assert "Wilhelmina Returned" in names(hill)


def test_files_that_may_hold_someone_erased_since_are_left_out(hill):
    with hill.entered():
        assert (RejectedRow.objects.exists(), ImportPart.objects.exists()) == (True, True)
        erase(patient=add_patient("Wilhelmina Later").patient, by=None)
    assert "are left out" in hill.run("restore", hill.backup, "--overwrite")
    with hill.entered():
        assert not any(rows.exists() for rows in (RejectedRow.objects, ImportPart.objects, labelled_uploads()))


def test_a_newer_database_is_refused_and_a_backup_takes_it_back(hill):
    with hill.entered() as connection:
        MigrationRecorder(connection).record_applied("predictor", "0099_future")
        with pytest.raises(CommandError, match=r"A newer version .*predictor.0099_future"):
            database.migrate()
    hill.run("restore", hill.backup, "--overwrite")
    with hill.entered():
        assert database.is_current()
        assert Clinic.objects.exists()


def test_a_running_service_is_backed_up_and_restored_through_pipes(hill, service):
    def piped(*arguments, **options):
        command = [sys.executable, "-m", "diabetesapp", *arguments]
        return subprocess.run(command, env=service.environment, stdout=subprocess.PIPE, check=True, **options).stdout

    def send(name):
        return service.api("assessments/", {"patient": {"name": name}, "answers": WELL})["patient"]

    with hill.entered():
        service.token = accounts.issue_token(user=User.objects.get())
    service.environment["DIABETESAPP_HOME"] = str(hill.home)
    service.start("web", "--bind", service.port)
    early, backup, late = send("Came Early"), piped("backup", "-"), send("Came Late")
    piped("restore", "-", "--overwrite", input=backup)
    after = send("Came After")
    listed = {patient["id"] for patient in service.api("patients/")["results"]}
    assert listed & {early, late, after} == {early, after}
