"""The `diabetesapp` command, which `./run` also hands over to."""

import os
import sys
from pathlib import Path

from . import home

HELP = """\
Usage: ./run [COMMAND], or diabetesapp [COMMAND]

  [--port N]        Start the service: web and workers
  demo              The same with a made-up clinic, in a folder of its own
  web, worker       Start one part alone
  score FILE        Score a CSV or Excel file of people
  train, evaluate   Train a model, or measure one
  card              Print a model's card as an HTML page
  reproduce         Run the four papers' experiments and write a report
  datasets          Download the public training data
  status            Say whether the workers and queues are well
  backup FILE       Copy everything into one file, even while it runs
  restore FILE      Bring a backup in, on SQLite or PostgreSQL
  password USERNAME Reset someone's password or second factor
  token USERNAME    Print a new API token
  test              Run the tests

Add --help to a command for its options. Django's own commands work too."""

LEAVE_NO_TRACE = {"score", "evaluate", "card", "train", "datasets", "reproduce"}


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in (["-h"], ["--help"], ["help"]):
        print(HELP)
        return
    if not arguments or arguments[0].startswith("-"):
        arguments.insert(0, "serve")
    command = arguments[0]
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        if command == "test":
            _test(arguments[1:])
        if command == "demo" or (command == "token" and "--demo" in arguments):
            home.switch_to_demo()
        if command not in LEAVE_NO_TRACE:
            home.create()
            home.hold_temporary_files()
        # The network is too small to gain from threads, and one thread makes training repeatable.
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
        os.environ["DJANGO_SETTINGS_MODULE"] = "diabetesapp.settings"
        from django.core.management import execute_from_command_line

        execute_from_command_line(["diabetesapp", *arguments])
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _test(arguments: list[str]) -> None:
    import pytest

    os.chdir(Path(__file__).parents[1])
    whole_suite = arguments in ([], ["--thorough"])
    sys.exit(pytest.main(arguments + ["--numprocesses=3"] * whole_suite))
