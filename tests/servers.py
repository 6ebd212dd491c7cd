"""A PostgreSQL and a Redis on loopback that belong to the caller, who may crash them."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.service import Unavailable, free_port, wait_for


class Server:
    user = None

    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="diabetesapp-server-")), free_port()
        self.log = self.folder / "log"
        self.log.touch()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        seen = self.log.read_text().count(self.ready)
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, user=self.user, cwd=self.folder)
        wait_for(lambda: self.log.read_text().count(self.ready) > seen or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def crash(self):
        children = []
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process(self.process.pid).children()
        self.process.send_signal(self.crashing)
        self.process.wait()
        psutil.wait_procs(children, 5)


class Redis(Server):
    """It keeps nothing on disk, so it starts with its queues empty."""

    ready, crashing = "Ready to accept", signal.SIGKILL

    def __init__(self):
        if not shutil.which("redis-server"):
            raise Unavailable("redis-server is not installed")
        super().__init__()
        self.command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.url = f"redis://127.0.0.1:{self.port}/0"


class Postgres(Server):
    """It logs as compose.yaml has it log. SIGQUIT stops it with no checkpoint, so it starts by recovering."""

    ready, crashing = "ready to accept connections", signal.SIGQUIT
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self):
        if not (initdb := shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default="")):
            raise Unavailable("PostgreSQL's server programs are not installed")
        super().__init__()
        if self.user:
            shutil.chown(self.folder, self.user)
        making = [initdb, "data", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(making, user=self.user, cwd=self.folder, check=True, capture_output=True)
        self.command = [Path(initdb).with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port)]
        self.command += ["-k", "", "-c", "log_min_error_statement=panic", "-c", "log_error_verbosity=terse"]
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
