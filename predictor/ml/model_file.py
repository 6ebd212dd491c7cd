"""The one model format: safetensors arrays with JSON metadata. Nothing in it is pickled."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.installed import MODEL_FORMAT as FORMAT

from .parts.step import BY_NAME, Arrays

OTHER_QUESTIONS = "It was trained on other questions than this version asks."


class ModelError(Exception):
    """A file is not a model that this version can use."""


def write(
    arrays: Arrays,
    about: dict[str, Any],
    fields: Iterable[str],
    inputs: list[str],
    steps: list[str],
    severity: list[Any],
) -> bytes:
    signature = QUESTIONNAIRES[about["questionnaire"]].signature
    metadata = {
        "format": FORMAT, "fields": {name: signature[name] for name in fields}, "inputs": inputs,
        "steps": steps, "about": about, "severity": severity,
    }  # fmt: skip
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    metadata["checksum"] = _checksum(contiguous, json.loads(json.dumps(metadata, allow_nan=False)))
    return safetensors.numpy.save(contiguous, {"diabetesapp": json.dumps(metadata)})


def _checksum(arrays: Arrays, metadata: dict[str, Any]) -> str:
    """A file with one changed byte would otherwise load, and give wrong chances."""
    digest = hashlib.sha256(json.dumps(metadata | {"checksum": ""}, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def read_metadata(content: bytes) -> dict[str, Any]:
    # safetensors reads metadata only from a path. Its header is a length and then JSON.
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return dict(json.loads(header["__metadata__"]["diabetesapp"]))


@contextmanager
def opened(content: bytes) -> Iterator[tuple[Arrays, dict[str, Any]]]:
    """Its arrays and metadata. Whatever goes wrong while a model is built from them becomes a `ModelError`."""
    try:
        arrays, metadata = safetensors.numpy.load(content), read_metadata(content)
        if metadata["format"] != FORMAT:
            raise ModelError(f"It has format {metadata['format']}, and this version reads format {FORMAT}.")
        if metadata["checksum"] != _checksum(arrays, metadata):
            raise ValueError("it has changed since it was written")
        if not QUESTIONNAIRES[metadata["about"]["questionnaire"]].still_asks(metadata["fields"]):
            raise ModelError(OTHER_QUESTIONS)
        if not all(np.isfinite(a).all() for name, a in arrays.items() if not name.startswith("typical.")):
            raise ValueError("a weight is not finite")
        yield arrays, metadata
    except (SafetensorError, ValueError, LookupError, TypeError, RuntimeError, AttributeError) as error:
        raise ModelError("It is damaged, or is not a diabetesapp model.") from error


def check_steps(names: list[str]) -> None:
    if unknown := [name for name in names if name not in BY_NAME]:
        raise ModelError(f"It has a step that this version lacks: {unknown[0]}.")
