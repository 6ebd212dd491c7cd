"""The Celery app. A job's row in the database is the truth, and a message is only a nudge."""

import logging
import threading
import time
from functools import cache

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

SCORING, TRAINING = "scoring", "training"  # each names a queue and the one task that drains it
BETWEEN_NUDGES = 0.1  # seconds. One message stands for all that came meanwhile

app = Celery("diabetesapp", fixups=[])
app.conf.update(
    broker_url=settings.REDIS_URL or "localhost",  # kombu warns if no host is named
    broker_transport=None if settings.REDIS_URL else "diabetesapp.broker:Transport",
    # Without these, a Redis machine that vanishes would keep a sender waiting for many minutes.
    broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 2, "socket_keepalive": True},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    task_default_queue=SCORING,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
logger = logging.getLogger(__name__)


def nudge(queue: str) -> None:
    """Tell a worker that something waits. It returns at once, even when the broker is down or hung."""
    _wanted(queue).set()


def broker_answers() -> bool:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except OperationalError:
        return False
    return True


@cache
def _wanted(queue: str) -> threading.Event:
    wanted = threading.Event()
    threading.Thread(target=_send_when, args=(wanted, queue), daemon=True, name=f"nudge-{queue}").start()
    return wanted


def _send_when(wanted: threading.Event, queue: str) -> None:
    while wanted.wait():
        wanted.clear()
        try:
            app.send_task(queue, queue=queue, retry=False, ignore_result=True)
        except Exception as error:
            logger.warning("The broker took no message (%s). A sweep will find the job.", type(error).__name__)
        time.sleep(BETWEEN_NUDGES)
