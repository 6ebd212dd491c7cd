"""Temporary files hold uploads. They stay in the home, where those that a killed process leaves can be found."""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from . import home

STALE_SECONDS = 3600


def use() -> None:
    _folder().mkdir(mode=0o700, exist_ok=True)
    tempfile.tempdir = str(_folder())
    tidy()


def tidy() -> None:
    for path in _folder().glob("*"):
        with suppress(OSError):  # another process is tidying too
            if time.time() - path.stat().st_mtime > STALE_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _folder() -> Path:
    return home.folder() / ".diabetesapp-temporary"  # the home may hold the user's own files too
