"""Starts the real product in processes of its own, on loopback. The benchmarks use it too."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import psutil
import psycopg
from urllib3 import encode_multipart_formdata

ROOT = Path(__file__).parents[1]
POSTGRES = os.environ.get("TEST_POSTGRES_URL", "postgresql://postgres@127.0.0.1:5432/postgres")
PASSWORD = "a long test password"
ADD_A_CLINIC = f"""
from predictor.actions import accounts
from predictor.models import Clinic, User
user, clinic = User(username="admin"), Clinic(name="Hill Clinic", time_zone="UTC", emergency_number="112")
clinic.phone, clinic.out_of_hours_number, clinic.duty_email = "555 0100", "555 0101", "duty@example.org"
clinic.opening_hours = [[day, "08:00", f"1{{day}}:30"] for day in range(6)]
user.set_password("{PASSWORD}")
accounts.set_up(administrator=user, clinic=clinic)
print(clinic.form_path, accounts.issue_token(user=user))
"""
IN_THE_FUTURE = """
import time, time_machine
from diabetesapp.cli import main
time_machine.travel(time.time() + {days} * 86400).start()
main()
"""


class Unavailable(Exception):
    pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s")
        time.sleep(pause)
    return result


@contextmanager
def postgres_and_redis():
    """A database and a Redis server that exist only for the caller."""
    if not shutil.which("redis-server"):
        raise Unavailable("redis-server is not installed")
    try:
        admin = psycopg.connect(POSTGRES, autocommit=True, connect_timeout=3)
    except psycopg.OperationalError as error:
        raise Unavailable("PostgreSQL does not answer at TEST_POSTGRES_URL") from error
    name, port = f"diabetesapp_{uuid.uuid4().hex}", free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with admin, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as redis:
        try:
            next(line for line in redis.stdout if "Ready to accept" in line)
            admin.execute(f"CREATE DATABASE {name}")
            database = urlsplit(POSTGRES)._replace(path=name).geturl()
            yield {"DATABASE_URL": database, "REDIS_URL": f"redis://127.0.0.1:{port}/0"}
        finally:
            redis.kill()
            admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


class Service:
    days_ahead = 0  # for the next process that is started, but not for its workers
    migrated = None  # gives an empty SQLite file to start from, which saves the seconds that migrating takes

    def __init__(self, folder, **settings):
        ours = ("DATABASE_URL", "REDIS_URL", "PUBLIC_URL", "SECRET_KEY", "EMAIL_URL", "DJANGO_SETTINGS_MODULE")
        self.folder, self.port, self.started = Path(folder), free_port(), []
        self.address = f"http://127.0.0.1:{self.port}"
        self.environment = {name: value for name, value in os.environ.items() if name not in ours}
        self.environment |= {"DIABETESAPP_HOME": str(self.folder / "home"), "PYTHONPATH": str(ROOT)}
        self.environment |= {"API_CALLS_PER_MINUTE": "20000", **settings}  # the benchmarks poll every 10 ms

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.started:
            self.stop(process)

    def _command(self, arguments):
        entry = ["-c", IN_THE_FUTURE.format(days=self.days_ahead)] if self.days_ahead else ["-m", "diabetesapp"]
        return [sys.executable, *entry, *map(str, arguments)]

    def run(self, *arguments):
        return subprocess.run(self._command(arguments), env=self.environment, capture_output=True, text=True)

    def start(self, *arguments):
        """Returns once it says that it is up. What it has printed is in `process.log`."""
        log, home = self.folder / f"{len(self.started)}.log", self.folder / "home"
        if self.migrated and "DATABASE_URL" not in self.environment and not home.exists():
            home.mkdir(mode=0o700)
            shutil.copy(self.migrated(), home)
        with log.open("w") as output:
            process = subprocess.Popen(self._command(arguments), env=self.environment, stdout=output, stderr=output)
        process.log = log
        self.started.append(process)
        wait_for(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None, 120)
        assert process.poll() is None, log.read_text()
        return process

    def stop(self, process):
        if process.poll() is None:
            children = psutil.Process(process.pid).children()
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            for survivor in (process, *children):
                with suppress(psutil.NoSuchProcess):
                    survivor.kill()
            process.wait()

    def add_clinic(self):
        path, self.token = self.run("shell", "--no-imports", "-c", ADD_A_CLINIC).stdout.split()
        self.form = self.address + path

    def api(self, path, body=None, kind="application/json"):
        headers = {"Authorization": f"Token {self.token}", "Content-Type": kind}
        sent = json.dumps(body).encode() if isinstance(body, dict) else body
        with urlopen(Request(f"{self.address}/api/v1/{path}", sent, headers)) as response:
            return json.load(response) if "json" in response.headers["Content-Type"] else response.read().decode()

    def upload(self, content, name="list.csv", **fields):
        body, kind = encode_multipart_formdata({"file": (name, content), **fields})
        return self.api("imports/", body, kind)

    def assess(self, answers, pause=0.05, questionnaire="screening"):
        body = {"patient": {"name": "Ada Example"}, "answers": answers, "questionnaire": questionnaire}
        sent = self.api("assessments/", body)

        def finished():
            now = self.api(f"assessments/{sent['id']}/")
            return now["status"] != "queued" and now

        return wait_for(finished, pause=pause)
