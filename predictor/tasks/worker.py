"""One worker process: Celery consumes a queue's nudges, and a sweeper finds what they missed."""

import gc
import logging
import threading
import time
import warnings
from collections.abc import Callable
from functools import partial
from uuid import uuid4

from django.conf import settings
from django.db import close_old_connections

from diabetesapp.celery import SCORING, TRAINING, app
from predictor.actions import mail, patients, upkeep
from predictor.models import Clinic
from predictor.models.workers import BEAT_SECONDS

from . import lanes, training

Chore = Callable[[], None]
SWEEP_SECONDS, CALENDAR_SECONDS = 2, 300
# Of the embedded broker. Each poll costs CPU, and only a patient notices the wait.
POLL_SECONDS = {SCORING: 0.04, TRAINING: 0.5}
logger = logging.getLogger(__name__)


def score() -> None:
    from . import scoring

    scoring.prepare()
    one_at_a_time = threading.Lock()

    def drain() -> None:
        with one_at_a_time:
            scoring.drain()

    def explain_imports() -> None:
        more = True
        while more:
            with one_at_a_time:
                scoring.drain()  # whoever is waiting comes first
                more = scoring.explain_a_few()
            time.sleep(0.002)  # the lock is not fair

    # Each apart, so that neither a slow mail server nor a long list delays anything else.
    _keep_doing(scoring.reclaim, drain)
    _keep_doing(explain_imports)
    _keep_doing(lambda: patients.catch_up(Clinic.objects.all()), seconds=CALENDAR_SECONDS)
    if settings.MAIL_IS_SET_UP:
        _keep_doing(mail.send_what_is_due)
    _consume(SCORING, drain)


def train() -> None:
    _keep_doing(training.reclaim)
    _consume(TRAINING, *(_keep_doing(partial(lanes.clear, lane)) for lane in lanes.LANES))


def _consume(queue: str, *when_nudged: Chore) -> None:
    """Returns when it is asked to stop."""

    @app.task(name=queue)
    def nudged() -> None:
        for chore in when_nudged:
            _survive(chore)

    gc.freeze()  # or each full collection would go through all that is loaded, while patients wait
    me = uuid4()
    _keep_doing(lambda: upkeep.report_alive(worker_id=me, queue=queue), seconds=BEAT_SECONDS)
    _keep_doing(upkeep.tidy, seconds=CALENDAR_SECONDS)
    if not settings.REDIS_URL:
        app.conf.broker_transport_options["polling_interval"] = POLL_SECONDS[queue]
    warnings.filterwarnings("ignore", "You're running the worker with superuser")  # its concern is pickle, which is off
    # The solo pool runs tasks in this process: no fork beside threads, and one copy of the models in memory.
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


def _keep_doing(*chores: Chore, seconds: float = SWEEP_SECONDS) -> Chore:
    """Gives a function that cuts the next pause short."""
    wanted = threading.Event()

    def again_and_again() -> None:
        while True:
            for chore in chores:
                _survive(chore)
            wanted.wait(seconds)
            wanted.clear()

    threading.Thread(target=again_and_again, daemon=True).start()
    return wanted.set


def _survive(chore: Chore) -> None:
    try:
        close_old_connections()
        chore()
    except Exception:
        logger.exception("A worker's step failed, and will be tried again")
