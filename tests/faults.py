"""The fault run: people send forms while each part of the service is killed in turn."""

import json
import random
import sqlite3
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlencode

import psycopg
import urllib3

from tests.people import AT_RISK, phone_form
from tests.servers import Postgres, Redis
from tests.service import Service, wait_for

# None of these may reach a log.
SURNAME, WEIGHT, PHONE = "Quixleyford", "87.375", "5550187654"
SENDERS = 4
STORED = """
SELECT patient.name, result.status, length(result.chart) > 0, result.attempts,
       (SELECT count(*) FROM predictor_auditentry WHERE subject_id = assessment.id AND action = 'scored an assessment')
FROM predictor_patient patient
LEFT JOIN predictor_assessment assessment ON assessment.patient_id = patient.id
LEFT JOIN predictor_result result ON result.assessment_id = assessment.id
"""


@dataclass
class Outcome:
    acknowledged: set = field(default_factory=set)  # names
    unanswered: Counter = field(default_factory=Counter)  # tries, by what came back in place of an acknowledgement
    faults: Counter = field(default_factory=Counter)
    secrets: set = field(default_factory=lambda: {SURNAME, WEIGHT, PHONE})
    stored: list = field(default_factory=list)  # rows of STORED
    logs: str = ""

    @property
    def wrong(self):
        """Those who were told that it was saved, or were stored, and have anything but one whole result."""
        results = {name: [] for name in self.acknowledged}
        for name, status, charted, _, times_scored in self.stored:
            results.setdefault(name, []).append((status, charted, times_scored))
        return {name: found for name, found in results.items() if found != [("done", True, 1)]}

    @property
    def taken_over(self):
        return sum(attempts > 1 for _, _, _, attempts, _ in self.stored)

    @property
    def leaked(self):
        return {secret for secret in self.secrets if secret in self.logs}


class Run:
    def __init__(self, service, servers, workers):
        self.service, self.servers, self.outcome = service, servers, Outcome()
        self.http = urllib3.PoolManager(maxsize=SENDERS, retries=False, timeout=60)
        self.chance = random.Random(0)
        self.web = self.start_web()
        service.add_clinic()
        self.outcome.secrets.add(service.token)
        self.workers = [service.start("worker") for _ in range(workers)]
        wait_for(lambda: len(self.query("SELECT 1 FROM predictor_worker")) == workers, 120)

    def start_web(self):
        return self.service.start("web", "--bind", self.service.port)

    def query(self, statement):
        embedded = self.service.folder / "home/database.sqlite3"
        connection = psycopg.connect(self.servers[0].url) if self.servers else sqlite3.connect(embedded, timeout=20)
        with closing(connection):
            return connection.execute(statement).fetchall()

    def send(self, number):
        """As a person or a script does: the same again, until it is acknowledged."""
        name, key = f"Ada {SURNAME} {number}", uuid.uuid4().hex
        if number % 2:
            address, expected = self.service.form, 302
            headers = {"Content-Type": "application/x-www-form-urlencoded"}
            body = urlencode(phone_form(name=name, weight=WEIGHT, phone=PHONE, key=key))
        else:
            address, expected = f"{self.service.address}/api/v1/assessments/", 202
            headers = {"Content-Type": "application/json", "Authorization": f"Token {self.service.token}"}
            headers["Idempotency-Key"] = key
            body = json.dumps({"patient": {"name": name, "phone": PHONE}, "answers": AT_RISK | {"weight_kg": WEIGHT}})

        def acknowledged():
            try:
                answer = self.http.request("POST", address, body=body, headers=headers, redirect=False)
            except urllib3.exceptions.HTTPError:
                self.outcome.unanswered["no answer"] += 1
                return False
            if answer.status != expected:
                self.outcome.unanswered[answer.status] += 1
            elif expected == 302:
                self.outcome.secrets |= {key, answer.headers["Location"].split("/result/")[1].strip("/")}
            return answer.status == expected

        wait_for(acknowledged, 90, pause=0.2)
        self.outcome.acknowledged.add(name)

    def kill_the_workers(self):
        """At a moment when one of them holds a job, if that comes soon."""
        held, deadline = "SELECT claim FROM predictor_result WHERE status = 'running'", time.monotonic() + 20
        earlier = set(self.query(held))
        while time.monotonic() < deadline and not set(self.query(held)) - earlier:
            time.sleep(0.002)
        self._kill(*self.workers)
        self.workers = [self.service.start("worker") for _ in self.workers]

    def kill_the_web_process(self):
        self._kill(self.web)
        self.web = self.start_web()

    def restart_the_database(self):
        """SQLite lives in the processes that have it open, and the next one to open it recovers it."""
        if self.servers:
            self._restart(self.servers[0])
        else:
            self._kill(self.web, *self.workers)
            self.web, self.workers = self.start_web(), [self.service.start("worker") for _ in self.workers]

    def lose_the_broker(self):
        if self.servers:
            self._restart(self.servers[1])
        else:
            (self.service.folder / "home/broker.sqlite3").unlink(missing_ok=True)

    def _kill(self, *processes):
        for process in processes:
            assert process.poll() is None, f"It ended by itself:\n{process.log.read_text()}"
            process.kill()
        for process in processes:
            process.wait()

    def _restart(self, server):
        server.crash()
        time.sleep(1)
        server.start()

    def go(self, submissions, rounds):
        """A fault's share of the submissions begins just before it, and goes on until they have all been taken."""
        faults = [self.kill_the_workers, self.kill_the_web_process, self.lose_the_broker, self.restart_the_database]
        for turn, fault in enumerate(plan := faults * rounds):
            share, before = range(turn, submissions, len(plan)), len(self.outcome.acknowledged)
            with ThreadPoolExecutor(SENDERS) as senders:
                sending = senders.map(self._send_after_a_pause, share)
                wait_for(lambda: len(self.outcome.acknowledged) >= before + SENDERS, pause=0.005)  # noqa: B023
                time.sleep(self.chance.uniform(0, 0.1))
                fault()
                self.outcome.faults[fault.__name__.replace("_", " ")] += 1
                list(sending)
            wait_for(lambda: not self.query("SELECT 1 FROM predictor_result WHERE status = 'queued'"), 120)
        wait_for(lambda: not self.query("SELECT 1 FROM predictor_result WHERE status IN ('queued', 'running')"), 120)
        self._kill(self.web, *self.workers)
        self.outcome.stored = self.query(STORED)
        self.outcome.logs = "".join(part.log.read_text() for part in (*self.service.started, *self.servers))
        return self.outcome

    def _send_after_a_pause(self, number):
        time.sleep(self.chance.uniform(0, 0.2))
        self.send(number)


@contextmanager
def service_on(stack, folder):
    """Gives it, and its own servers if it has any."""
    with ExitStack() as started:
        servers = [] if stack == "embedded" else [started.enter_context(kind()) for kind in (Postgres, Redis)]
        settings = dict(zip(("DATABASE_URL", "REDIS_URL"), (server.url for server in servers), strict=False))
        yield started.enter_context(Service(folder, FORMS_PER_ADDRESS="100000", **settings)), servers


def run(stack, folder, submissions, rounds, workers):
    with service_on(stack, folder) as (service, servers):
        return Run(service, servers, workers).go(submissions, rounds)
