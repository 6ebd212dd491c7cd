"""The backup file: a zip of a manifest, a SQLite database and the home's own translations."""

import json
import re
import shutil
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import IO
from uuid import UUID
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from cryptography.fernet import Fernet
from django.core.management import CommandError

from .failures import refusal

FORMAT, PRODUCT = 1, "diabetesapp"
MANIFEST, DATABASE, LOCALE = "manifest.json", "database.sqlite3", "locale"
TRANSLATION = re.compile(rf"{LOCALE}/[\w@-][\w@.-]*\.po")
CHUNK = 2**20


@dataclass(frozen=True)
class Manifest:
    id: UUID
    version: str  # of the product
    made_at: datetime
    migration: str
    rows: dict[str, int]  # by table
    second_factor_key: str = field(repr=False)

    @property
    def summary(self) -> str:
        patients, assessments = (self.rows.get(f"predictor_{name}", 0) for name in ("patient", "assessment"))
        return f"patients: {patients:,}, assessments: {assessments:,}"


def product_version() -> str:
    checkout = Path(__file__).parents[2] / "pyproject.toml"
    if checkout.with_name("manage.py").exists():
        return str(tomllib.loads(checkout.read_text())["tool"]["hatch"]["version"]["fallback-version"])
    return metadata.version(PRODUCT)


def write(out: IO[bytes], manifest: Manifest, database: Path, locale: Path) -> None:
    described = {"product": PRODUCT, "format": FORMAT} | asdict(manifest) | {"made_at": manifest.made_at.isoformat()}
    with ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        with archive.open(DATABASE, "w", force_zip64=True) as member, database.open("rb") as source:
            shutil.copyfileobj(source, member, CHUNK)
        for path in sorted(locale.glob("*.po")):
            archive.write(path, f"{LOCALE}/{path.name}")
        # Last, because a zip is closed properly even after a failure, and a pipe's reader must not take it for whole.
        archive.writestr(MANIFEST, json.dumps(described, indent=2, default=str))


def is_backup(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with _opened(path, path.name):
            return True
    except CommandError:
        return False


def unpack(path: Path, called: str, folder: Path) -> Manifest:
    """Into `DATABASE` and `LOCALE` in the folder. Every byte is checked against the zip's checksums."""
    with _opened(path, called) as (archive, described):
        if described["format"] > FORMAT:
            raise refusal(
                f"{called} has backup format {described['format']}, and this version reads up to {FORMAT}. "
                "Upgrade diabetesapp first."
            )
        Fernet(described["second_factor_key"])
        manifest = Manifest(
            id=UUID(described["id"]),
            version=described["version"],
            made_at=datetime.fromisoformat(described["made_at"]),
            migration=described["migration"],
            rows=dict(described["rows"]),
            second_factor_key=described["second_factor_key"],
        )
        (folder / LOCALE).mkdir()
        for name in (DATABASE, *filter(TRANSLATION.fullmatch, archive.namelist())):
            with archive.open(name) as member, (folder / name).open("wb") as out:
                shutil.copyfileobj(member, out, CHUNK)
    return manifest


@contextmanager
def _opened(path: Path, called: str) -> Iterator[tuple[ZipFile, dict]]:
    with path.open("rb") as file:
        begins_as_a_zip = file.read(2) == b"PK"
    not_a_backup = refusal(f"{called} is not a diabetesapp backup.")
    if not begins_as_a_zip:
        raise not_a_backup
    try:
        with ZipFile(path) as archive:
            if MANIFEST not in archive.namelist():
                raise refusal(f"{called} is not a diabetesapp backup, or not a finished one: it has no {MANIFEST}.")
            described = json.loads(archive.read(MANIFEST))
            if not isinstance(described, dict) or described.get("product") != PRODUCT:
                raise not_a_backup
            yield archive, described
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise refusal(f"{called} is damaged or cut short. Use another copy.") from error
