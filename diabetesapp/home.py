"""The folder that holds an installation's SQLite files, its secret key and its working copies."""

import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from platformdirs import user_data_path

DATABASE, BROKER, SECRET_KEY = "database.sqlite3", "broker.sqlite3", "secret_key"
LOCK = "upgrade.lock"
TEMPORARY = ".diabetesapp-temporary"  # the home may hold the user's own files too
# How the names of safety copies and of working copies begin.
BEFORE_UPGRADE, BEFORE_RESTORE, UNFINISHED = "before-upgrade-", "before-restore-", ".diabetesapp-unfinished-"
SAFETY_COPIES_KEPT, UNFINISHED_KEPT, TEMPORARY_KEPT = timedelta(days=30), timedelta(hours=12), timedelta(hours=1)


def folder() -> Path:
    return Path(os.environ.get("DIABETESAPP_HOME") or user_data_path("diabetesapp")).expanduser().resolve()


def datasets() -> Path:
    return Path(os.environ.get("DIABETESAPP_DATASETS") or folder() / "datasets").expanduser().resolve()


def create() -> None:
    """Make what is missing, for the owner only. SQLite gives its side files the same mode."""
    home = folder()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in (DATABASE, BROKER):
            if not (home / name).exists():
                (home / name).touch(mode=0o600)
        if not (home / SECRET_KEY).exists():
            draft = home / f"{SECRET_KEY}.{secrets.token_hex(8)}"
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            try:
                (home / SECRET_KEY).hardlink_to(draft)
            except FileExistsError:
                pass  # Another part started at the same moment, and its key stands.
            finally:
                draft.unlink()
    except OSError as error:
        sys.exit(f"Cannot use {home}: {error.strerror}. Set DIABETESAPP_HOME to a folder that you can write to.")


def secret_key() -> str:
    path = folder() / SECRET_KEY
    return os.environ.get("SECRET_KEY") or (path.read_text() if path.exists() else "")


def switch_to_demo() -> None:
    """Made-up patients must never reach a real database, whatever the environment says."""
    os.environ["DIABETESAPP_DATASETS"] = str(datasets())
    create()
    os.environ["DIABETESAPP_HOME"] = str(folder() / "demo")
    for name in ("DATABASE_URL", "REDIS_URL", "PUBLIC_URL", "SECRET_KEY", "EMAIL_URL"):
        os.environ.pop(name, None)


def hold_temporary_files() -> None:
    """They hold uploads. In the home, those that a killed process leaves can be found."""
    (place := folder() / TEMPORARY).mkdir(mode=0o700, exist_ok=True)
    tempfile.tempdir = str(place)
    _delete_older(place, "", TEMPORARY_KEPT)


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for a backup's or a restore's working copy, which may be needed for longer than a temporary file."""
    delete_leftovers(folder())
    with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=folder()) as name:
        yield Path(name)


def tidy() -> None:
    """Delete the copies that upgrades and restores kept, once they are old, and what a killed process left."""
    for beginning in (BEFORE_UPGRADE, BEFORE_RESTORE):
        _delete_older(folder(), beginning, SAFETY_COPIES_KEPT)
    delete_leftovers(folder())
    _delete_older(folder() / TEMPORARY, "", TEMPORARY_KEPT)


def delete_leftovers(place: Path) -> None:
    _delete_older(place, UNFINISHED, UNFINISHED_KEPT)


def _delete_older(place: Path, beginning: str, age: timedelta) -> None:
    for path in place.glob(f"{beginning}*"):
        with suppress(OSError):  # another process was quicker, or it is another user's
            if time.time() - path.stat().st_mtime > age.total_seconds():
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
