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
from predictor.actions import mail, patients
from predictor.models import Clinic

SWEEP_SECONDS, CALENDAR_SECONDS = 2, 300
logger = logging.getLogger(__name__)


def work(queue: str) -> None:
    jobs = import_module(f"predictor.tasks.{queue}")  # it has prepare, drain and reclaim
    jobs.prepare()
    one_at_a_time = threading.Lock()

    def drain() -> None:
        with one_at_a_time:
            jobs.drain()

    def explain_imports() -> None:
        more = True
        while more:
            with one_at_a_time:
                jobs.drain()  # whoever is waiting comes first
                more = jobs.explain_a_few()
            time.sleep(0.002)  # the lock is not fair

    @app.task(name=queue)
    def nudged() -> None:
        _survive(drain)

    _keep_doing(jobs.reclaim, drain, *([broker.delete_consumed] if queue == SCORING else []))
    if queue == SCORING:  # apart, so that neither a slow mail server nor a long list delays anything else
        _keep_doing(explain_imports)
        _keep_doing(lambda: patients.catch_up(Clinic.objects.all()), seconds=CALENDAR_SECONDS)
        if settings.MAIL_IS_SET_UP:
            _keep_doing(mail.send_what_is_due)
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


def _keep_doing(*chores: Callable[[], None], seconds: float = SWEEP_SECONDS) -> None:
    def again_and_again() -> None:
        while True:
            for chore in chores:
                _survive(chore)
            time.sleep(seconds)

    threading.Thread(target=again_and_again, daemon=True).start()


def _survive(chore: Callable[[], None]) -> None:
    try:
        close_old_connections()
        chore()
    except Exception:
        logger.exception("A worker's step failed, and will be tried again")
