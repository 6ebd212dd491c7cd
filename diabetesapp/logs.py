"""Keeps names, answers and link tokens out of the logs."""

import logging
import re
import traceback
from typing import Any

SECRET_PATH = re.compile(r"/(result|setup|me|join/[^/\s]+)/[^/\s]+")
# These speak of the machine. Any other error's message may quote a person's data.
SAFE_MESSAGES = {"OperationalError", "OSError", "ConnectionError", "DisallowedHost", "ModelError"}


class PrivateFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another handler may have cached the whole message
        return SECRET_PATH.sub(r"/\1/…", super().format(record))

    def formatException(self, ei: Any) -> str:
        kind, error, trace = ei
        safe = any(base.__name__ in SAFE_MESSAGES for base in kind.__mro__)
        return "".join(traceback.format_tb(trace)) + kind.__name__ + (f": {error}" if safe else "")
