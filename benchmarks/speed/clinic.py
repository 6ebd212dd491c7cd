"""The running service that the parts share, with its clinic filled."""

import json
import random
import re
import tempfile
import time
from contextlib import contextmanager, nullcontext
from itertools import islice
from urllib.request import Request, urlopen

import numpy as np
import psutil

from tests.people import DATASETS
from tests.service import ROOT, Service, postgres_and_redis, wait_for

from ..people import a_name, real_people
from .browser import SIGN_IN, Browser
from .measuring import command, meanwhile, seconds_for, span

STACKS = {"embedded": "Embedded", "servers": "PostgreSQL and Redis"}
POLL = 0.01  # seconds
LONGEST_JOB = 3600


class Installation(Service):
    """Everything goes through `./run`."""

    def _command(self, arguments):
        return [str(ROOT / "run"), *map(str, arguments)]

    def timed(self, *arguments):
        return command(self._command(arguments), self.environment)


class Clinic(Installation):
    def launch(self):
        """The seconds to its first page, which on a new installation is the one that sets it up."""
        start = time.perf_counter()
        self.launcher = self.start("--port", self.port)
        setting_up = re.search(r"/setup/\S+", self.launcher.log.read_text())
        Browser(self).open(setting_up[0] if setting_up else SIGN_IN, "<form")
        self.process = psutil.Process(self.launcher.pid)
        return time.perf_counter() - start

    def call(self, method, path, body=None, expected=200, kind="application/json"):
        """For what `api` cannot do: any method, one status, and bytes in return."""
        headers = {"Authorization": f"Token {self.token}", "Content-Type": kind}
        sent = body and json.dumps(body).encode()
        with urlopen(Request(f"{self.address}/api/v1/{path}", sent, headers, method=method)) as answer:
            assert answer.status == expected, f"{path} answered {answer.status}"
            return answer.read()

    def until(self, path, reached, pause=0.1):
        def look():
            now = self.api(path)
            assert now["status"] not in ("failed", "cancelled"), f"{now}\n{self.launcher.log.read_text()}"
            return reached(now) and now

        return wait_for(look, LONGEST_JOB, pause)

    def submit(self, person, questionnaire="screening"):
        body = {"patient": {"name": a_name()}, "answers": person, "questionnaire": questionnaire}
        return f"assessments/{self.api('assessments/', body)['id']}/"

    def result(self, person, questionnaire="screening", pause=POLL):
        done = self.until(self.submit(person, questionnaire), is_done, pause)
        assert done["result"]["explanation"], done
        return done

    def some_patients(self, count):
        """From all over the worklist. Nobody is given twice, since some are then erased."""
        found = (self.api(f"patients/?record_number=R{number}")["results"][0] for number in self.unused)
        return list(islice((one for one in found if not one["ended"]), count))

    @contextmanager
    def patients_coming(self):
        """One at a time, half a second apart, each asking for their result every 25 ms. Gives their waits."""
        with meanwhile(lambda: seconds_for(self.result, *real_people(1), "screening", 0.025), 0.5) as waits:
            yield waits


def is_done(job):
    return job["status"] == "done"


def median_and_longest(waits):
    return f"{span(np.median(waits))}, {span(max(waits))}"


@contextmanager
def installation(stack="embedded", kind=Installation):
    with (
        nullcontext({}) if stack == "embedded" else postgres_and_redis() as servers,
        tempfile.TemporaryDirectory() as folder,
        kind(folder, DIABETESAPP_DATASETS=str(DATASETS), FORMS_PER_ADDRESS="100000", **servers) as made,
    ):
        yield made


@contextmanager
def filled(stack, size):
    with installation(stack, Clinic) as clinic:
        clinic.stack, clinic.size, clinic.first_start = stack, size, clinic.launch()
        clinic.add_clinic()
        script = f"from benchmarks.speed.filling import fill; fill({size}, {random.getrandbits(32)})"
        clinic.holds = clinic.timed("shell", "--no-imports", "-c", script)[1].strip()
        clinic.unused = iter(random.sample(range(size), size))
        yield clinic
