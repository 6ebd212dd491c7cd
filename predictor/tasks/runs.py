"""Gives each training run a process of its own.

So imports never wait behind one, and torch's memory is given back when it ends. The process claims the run like any
worker, so if it dies, its lease runs out.
"""

import threading
from subprocess import Popen

from diabetesapp import launcher
from predictor.models import Status, TrainingRun

_starting = threading.Lock()
_process: Popen[bytes] | None = None


def start_if_one_waits() -> None:
    global _process
    with _starting:
        if (not _process or _process.poll() is not None) and TrainingRun.objects.filter(status=Status.QUEUED).exists():
            _process = launcher.start_worker("--waiting-runs")
