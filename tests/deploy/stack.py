"""Runs the commands of the Dockerfile and compose.yaml as ordinary processes, so it needs no Docker engine.

Only paths, addresses and the user are changed: /app becomes a temporary folder, and every port is on loopback.
"""

import getpass
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from secrets import token_hex
from string import Template

import yaml

from tests.installing import BARE, OFFLINE, borrow_packages, copy_source, run
from tests.service import ROOT, free_port

VARIABLE = re.compile(r"\$\{(\w+):([-?])([^}]*)\}")
LOCAL_PROXY = "default_bind 127.0.0.1\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\n"


def instructions():
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
    return [line.split(" ", 1) for line in lines if line and not line.startswith("#")]


def compose(**settings):
    def value(match):
        name, kind, default = match.groups()
        return settings[name] if kind == "?" else settings.get(name, default)

    return yaml.safe_load(VARIABLE.sub(value, (ROOT / "compose.yaml").read_text()))["services"]


def build(app):
    """Gives the image's environment and working folder."""
    for verb, rest in instructions():
        rest = rest.replace("/app/", f"{app}/").replace("nobody", getpass.getuser())
        if verb == "FROM":
            environment, folder = dict(BARE), app.parent
        elif verb == "ARG":
            environment[rest.partition("=")[0]] = app.as_uri()  # in place of torch's index
        elif verb == "ENV":
            environment |= dict(pair.split("=", 1) for pair in shlex.split(Template(rest).substitute(environment)))
        elif verb == "WORKDIR":
            folder = app / rest
            folder.mkdir(parents=True, exist_ok=True)
        elif verb == "RUN":
            run(rest, folder, environment | OFFLINE)
            borrow_packages(app / "venv")
        elif rest == ". .":
            copy_source(folder)
        elif rest.startswith("--from=build"):
            assert rest.split()[1:] == [str(app / "venv")] * 2
            shutil.rmtree(app / "source")
        elif verb == "COPY":
            shutil.copy(ROOT / rest.split()[0], folder / rest.split()[1])
    return environment, folder


class Stack(ExitStack):
    def __init__(self, folder, database_url, **settings):
        super().__init__()
        self.folder, self.processes, self.domain = folder, {}, f"localhost:{free_port()}"
        secrets = {name: token_hex(32) for name in ("SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")}
        self.services = compose(DOMAIN=self.domain, **secrets, **settings)
        self.image, self.working_folder = build(folder / "app")
        web, self.redis_port = f"127.0.0.1:{free_port()}", str(free_port())
        self.moved = {
            "0.0.0.0:8000": web,
            "127.0.0.1:8000": web,
            "web:8000": web,
            "redis:6379": f"127.0.0.1:{self.redis_port}",
            self.services["web"]["environment"]["DATABASE_URL"]: database_url,
            "/etc/caddy/": f"{folder}/",
        }
        # The tests' PostgreSQL is already running, so its settings go on each connection.
        self.image["PGOPTIONS"] = " ".join(self.services["postgres"]["command"][1:])
        proxy = self._here((ROOT / "Caddyfile").read_text())
        (folder / "Caddyfile").write_text(proxy.replace("{\n", "{\n" + LOCAL_PROXY, 1))

    def _here(self, text):
        for there, here in self.moved.items():
            text = text.replace(there, here)
        return text

    def _process(self, name, command, **options):
        own = {key: self._here(value) for key, value in self.services[name]["environment"].items()}
        words = [self._here(word) for word in command]
        return subprocess.Popen(words, cwd=self.working_folder, env=self.image | own, text=True, **options)

    def up(self, name):
        service = self.services[name]
        local = ["--bind", "127.0.0.1", "--port", self.redis_port] if name == "redis" else []
        for _ in range(service.get("deploy", {}).get("replicas", 1)):
            log = self.enter_context((self.folder / f"{name}.log").open("a"))
            process = self.enter_context(self._process(name, service["command"] + local, stdout=log, stderr=log))
            self.callback(process.kill)
            self.processes.setdefault(name, []).append(process)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def execute(self, name, *command):
        """As `docker compose exec`."""
        process = self._process(name, command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return process.communicate()[0], process.returncode

    def is_healthy(self, name):
        kind, program, *arguments = self.services[name]["healthcheck"]["test"]
        assert kind == "CMD"
        local = ["-p", self.redis_port] if name == "redis" else []
        return self.execute(name, program, *local, *arguments)[1] == 0
