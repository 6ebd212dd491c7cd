"""The folder that holds an installation's SQLite files and its secret key."""

import os
import secrets
import sys
from pathlib import Path

from platformdirs import user_data_path

DATABASE, BROKER, SECRET_KEY = "database.sqlite3", "broker.sqlite3", "secret_key"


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
            draft = home / f"{SECRET_KEY}.{os.getpid()}"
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
