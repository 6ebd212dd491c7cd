import logging
import sys

import pytest
from django.core.management import call_command

from diabetesapp.logs import PrivateFormatter


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


@pytest.mark.parametrize("path", ["/result/1234-abcd/", "/me/1234-abcd/stop/", "/join/someone/1234-abcd/"])
def test_logs_drop_link_tokens_and_what_errors_quote(path):
    name = "Ada Example"
    try:
        float(name)
    except ValueError:
        record = logging.LogRecord("x", logging.ERROR, "", 0, "Error: %s", (path,), sys.exc_info())
    line = PrivateFormatter().format(record)
    assert "ValueError" in line
    assert name not in line
    assert "1234-abcd" not in line
