"""Making a backup, so that the file is either whole or absent."""

import os
import tempfile
from pathlib import Path
from typing import IO
from uuid import uuid4

from django.db import connection
from django.utils import timezone

from diabetesapp import home, sealing

from . import archive, postgres, sqlite, tables
from .archive import Manifest
from .failures import refusal


def to_stream(out: IO[bytes]) -> Manifest:
    with home.scratch() as folder:
        copy, made_at = folder / archive.DATABASE, timezone.now()
        (sqlite if connection.vendor == "sqlite" else postgres).copy_to(copy)
        with sqlite.as_the_database(copy), connection.cursor() as cursor:
            for name in set(tables.PASSING) & set(connection.introspection.table_names()):
                cursor.execute(f"DELETE FROM {name}")
            key = sealing.key(sealing.SECOND_FACTORS).decode()
            manifest = Manifest(uuid4(), archive.product_version(), made_at, tables.migration(), tables.counts(), key)
        archive.write(out, manifest, copy, home.folder() / archive.LOCALE)
    out.flush()
    return manifest


def to_file(path: Path) -> Manifest:
    path = path.resolve()
    if path.exists() and not archive.is_backup(path):
        raise refusal(f"{path} exists and is not a backup, so it stays. Name another file.")
    home.delete_leftovers(path.parent)
    handle, name = tempfile.mkstemp(prefix=home.UNFINISHED, dir=path.parent)  # for the owner only
    try:
        with os.fdopen(handle, "wb") as out:
            manifest = to_stream(out)
            os.fsync(handle)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    if os.name == "posix":  # The new name is safe from a power cut only once its folder is.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return manifest
