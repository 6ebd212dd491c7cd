"""One worker process: Celery consumes a queue's nudges, and a sweeper finds what they missed."""

import logging
import threading
import time
import warnings
from collections.abc import Callable
from importlib import import_module

from django.conf import settings
from django.db import close_old_connections

from diabetesapp import broker
from diabetesapp.celery import SCORING, app
from predictor.actions import mail

SWEEP_SECONDS = 2
logger = logging.getLogger(__name__)


def work(queue: str) -> None:
    jobs = import_module(f"predictor.tasks.{queue}")  # it has prepare, drain and reclaim
    jobs.prepare()
    one_at_a_time = threading.Lock()

    def drain() -> None:
        with one_at_a_time:
            jobs.drain()

    def sweep() -> None:
        while True:
            for chore in (jobs.reclaim, drain, *([broker.delete_consumed] if queue == SCORING else [])):
                _survive(chore)
            time.sleep(SWEEP_SECONDS)

    def post() -> None:
        while True:
            _survive(mail.send_what_is_due)
            time.sleep(SWEEP_SECONDS)

    @app.task(name=queue)
    def nudged() -> None:
        _survive(drain)

    threading.Thread(target=sweep, daemon=True, name="sweeper").start()
    if queue == SCORING and settings.MAIL_IS_SET_UP:  # in a thread of its own, so a slow server delays no result
        threading.Thread(target=post, daemon=True, name="mail").start()
    broker.poll_for(queue)
    warnings.filterwarnings("ignore", "You're running the worker with superuser")  # its concern is pickle, which is off
    # The solo pool runs tasks in this process: no fork under torch, and one copy of it in memory.
    app.Worker(
        hostname=f"{queue}@diabetesapp",
        queues=[queue],
        pool_cls="solo",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _survive(chore: Callable[[], None]) -> None:
    try:
        close_old_connections()
        chore()
    except Exception:
        logger.exception("A worker's step failed, and will be tried again")
