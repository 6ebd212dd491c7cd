"""One worker process: Celery consumes a queue's nudges, and a sweeper finds what they missed."""

import gc
import logging
import threading
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from uuid import uuid4

from django.conf import settings
from django.db import close_old_connections

from diabetesapp.celery import SCORING, TRAINING, app
from predictor.actions import mail, patients, upkeep
from predictor.models import Clinic
from predictor.models.workers import BEAT_SECONDS

SWEEP_SECONDS, CALENDAR_SECONDS = 2, 300
# Of the embedded broker. Each poll costs CPU, and only a patient notices the wait.
POLL_SECONDS = {SCORING: 0.04, TRAINING: 0.5}
logger = logging.getLogger(__name__)


def work(queue: str) -> None:
    jobs = import_module(f"predictor.tasks.{queue}")  # it has prepare, drain and reclaim
    jobs.prepare()
    gc.freeze()  # or each full collection would go through all of torch, while patients wait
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

    me = uuid4()
    _keep_doing(lambda: upkeep.report_alive(worker_id=me, queue=queue), seconds=BEAT_SECONDS)
    _keep_doing(jobs.reclaim, drain)
    _keep_doing(upkeep.tidy, seconds=CALENDAR_SECONDS)
    if queue == SCORING:  # apart, so that neither a slow mail server nor a long list delays anything else
        _keep_doing(explain_imports)
        _keep_doing(lambda: patients.catch_up(Clinic.objects.all()), seconds=CALENDAR_SECONDS)
        if settings.MAIL_IS_SET_UP:
            _keep_doing(mail.send_what_is_due)
    if not settings.REDIS_URL:
        app.conf.broker_transport_options["polling_interval"] = POLL_SECONDS[queue]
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
    _survive(lambda: upkeep.report_stopped(worker_id=me))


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
