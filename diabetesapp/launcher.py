"""Keeps the worker processes alive for as long as the web process is, and no longer."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .celery import SCORING, TRAINING

GRACE_SECONDS = 3
RESTART_SECONDS = 2
logger = logging.getLogger(__name__)


@contextmanager
def workers() -> Iterator[None]:
    running = {queue: start_worker("--queue", queue) for queue in (SCORING, TRAINING)}
    stopping = threading.Event()

    def restart_the_dead() -> None:
        while not stopping.wait(RESTART_SECONDS):
            for queue, process in running.items():
                if process.poll() is not None:
                    logger.warning("The %s worker ended with status %s. Starting another.", queue, process.returncode)
                    running[queue] = start_worker("--queue", queue)

    supervisor = threading.Thread(target=restart_the_dead, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()
        for process in running.values():
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for process in running.values():
            try:
                process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()  # Its job's lease runs out, and the next worker takes the job.
                process.wait()


def start_worker(*options: str) -> subprocess.Popen[bytes]:
    # In a session of its own, a worker hears of Ctrl-C once, from us, and not from the terminal too.
    command = [sys.executable, "-P", "-m", "diabetesapp", "worker", *options, "--until-stdin-closes"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True)


def end_with_parent() -> None:
    """The launcher holds the other end of standard input, so this works even when it is killed outright."""

    def wait() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
