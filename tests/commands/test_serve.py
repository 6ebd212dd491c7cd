"""The real processes."""

import csv
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.request import urlopen

import psutil
import pytest

from predictor.ml import nhanes
from tests.people import AT_RISK
from tests.service import ROOT, wait_for


def alive(processes):
    return [process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]


def loaded_by(processes):
    return " ".join(part.path for process in processes for part in process.memory_maps())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopping_leaves_no_process_behind(service, how):
    if how == signal.SIGINT:
        service.migrated = None  # so that every file is the product's own
    launcher = service.start("--port", service.port)
    urlopen(f"{service.address}/accounts/login/").close()
    workers = psutil.Process(launcher.pid).children(recursive=True)
    assert len(workers) == 2
    launcher.send_signal(how)
    assert launcher.wait(10) == (0 if how == signal.SIGINT else -how)
    wait_for(lambda: not alive(workers), 0 if how == signal.SIGINT else 10)
    assert "Traceback" not in launcher.log.read_text()
    assert {path.stat().st_mode & 0o077 for path in (service.folder / "home").iterdir()} == {0}


def test_a_busy_port_gets_a_plain_message(service):
    with socket.create_server(("127.0.0.1", service.port)):
        finished = service.run("--port", service.port)
    assert finished.returncode == 1
    assert finished.stderr.count("\n") == 1
    assert f"Port {service.port} is in use" in finished.stderr


def test_another_python_finds_the_right_one_or_says_so(tmp_path):
    for name in ("run", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    pretend = [sys.executable, "-c", "import runpy, sys; sys.version_info = (3, 9); runpy.run_path('run')"]

    def message():
        return subprocess.run(pretend, cwd=tmp_path, env={"PATH": tmp_path}, capture_output=True, text=True).stderr

    assert message().startswith("diabetesapp needs Python 3.14, and this is Python 3.9")
    (tmp_path / "python3.14").write_text('#!/bin/sh\necho "asked to $*" >&2; exit 1')
    (tmp_path / "python3.14").chmod(0o700)
    assert message().startswith("asked to -m venv")


def test_plain_http_is_refused_beyond_loopback(service):
    assert "PUBLIC_URL" in service.run("web", "--bind", f"0.0.0.0:{service.port}").stderr


def test_the_launcher_replaces_a_killed_worker(service):
    launcher = service.start("--port", service.port)
    service.add_clinic()
    next(child for child in psutil.Process(launcher.pid).children() if "scoring" in child.cmdline()).kill()
    assert service.assess(AT_RISK)["status"] == "done"


def test_an_import_does_not_wait_for_a_retraining_and_no_process_keeps_torch_afterwards(datasets, service):
    web = psutil.Process(service.start("--port", service.port).pid)
    service.add_clinic()
    worker = next(child for child in web.children() if "training" in child.cmdline())
    run = service.api("training-runs/", {"questionnaire": "pima", "recipe": "plain-dnn", "data": ["public"]})

    def status(kind, job):
        return service.api(f"{kind}/{job['id']}/")["status"]

    wait_for(lambda: status("training-runs", run) == "running")
    (trainer,) = worker.children()
    wait_for(lambda: "libtorch" in loaded_by([trainer]))
    trainer.suspend()  # while it loads torch, and so holds no lock
    try:
        job = service.upload(b"name,age,sex,height_cm,weight_kg\nAda Example,50,f,160,70\n", start="true")
        wait_for(lambda: status("imports", job) == "done")
    finally:
        trainer.resume()
    wait_for(lambda: status("training-runs", run) == "done" and not alive([trainer]))
    assert "libtorch" not in loaded_by(alive([web, *web.children(recursive=True)]))


@pytest.mark.thorough
def test_the_demo_is_a_scored_clinic_apart_from_real_data(service):
    service.environment["DATABASE_URL"] = "postgresql://127.0.0.1:1/must_not_be_touched"
    printed = service.start("demo", "--port", service.port).log.read_text()
    assert re.findall(r"Sign in as (\w+) with password \w{16}", printed) == ["nurse", "admin"]
    with closing(sqlite3.connect(service.folder / "home/demo/database.sqlite3")) as database:
        counts = "SELECT count(*), count(DISTINCT urgency_rank), count(DISTINCT path), sum(scoring = 'done')"
        assert database.execute(f"{counts} FROM predictor_patient").fetchone() == (200, 5, 4, 200)
    service.token = service.run("token", "nurse", "--demo").stdout.strip()
    assert service.assess(AT_RISK)["result"]["risk_band"] == "high"


@pytest.mark.thorough
def test_real_people_get_the_same_numbers_from_score_and_from_the_service(datasets, either_service, tmp_path):
    service, survey = either_service, nhanes.read_cycle(datasets, 2015)
    survey.drop(columns=["albuminuria", "retinopathy", "ldl_mg_dl"]).head(12).to_csv(
        tmp_path / "some.csv", index_label="id"
    )
    lines = (tmp_path / "some.csv").read_text().splitlines()
    service.start("--port", service.port)
    service.add_clinic()
    scored = csv.DictReader(service.run("score", tmp_path / "some.csv", "--explain").stdout.splitlines())
    for person, row in zip(csv.DictReader(lines), scored, strict=True):
        del person["id"], row["id"]
        result = service.assess(person)["result"]
        shown = {k: f"{v:.5f}" if isinstance(v, float) else "" if v is None else str(v) for k, v in result.items()}
        assert {column: shown[column] for column in row} == row
