"""Fetches one public file, checks it, and records its hash."""

import gzip
import hashlib
import json
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen


class DataError(Exception):
    """Data cannot be had or used. The message says why, and what to do."""


def fetch(url: str, path: Path, checked: Callable[[bytes], bytes]) -> None:
    """`checked` gives what to keep of the download, or raises `DataError`. A path that ends in .gz is compressed."""
    compress = path.suffix == ".gz"
    try:
        with urlopen(url, timeout=60) as response:
            content = checked(response.read())
        path.parent.mkdir(parents=True, exist_ok=True)
        record = path.with_name("sha256.json")
        hashes = json.loads(record.read_text()) if record.exists() else {}
        hashes[path.name.removesuffix(".gz")] = hashlib.sha256(content).hexdigest()
        _replace(record, json.dumps(hashes, indent=1).encode())
        _replace(path, gzip.compress(content) if compress else content)
    except (OSError, ValueError, HTTPException, DataError) as error:
        raise DataError(
            f"Could not download {url}: {str(error).rstrip('.')}. "
            f"Try again, or {'gzip' if compress else 'save'} a copy to {path}."
        ) from error


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(path)
