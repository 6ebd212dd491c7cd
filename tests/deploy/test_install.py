import csv
import sys
import venv

import urllib3

from tests.installing import BARE, OFFLINE, borrow_packages, copy_source, run
from tests.service import Service


class Installed(Service):
    def _command(self, arguments):
        return [self.folder / "venv/bin/diabetesapp", *map(str, arguments)]


def test_pip_installs_from_git_and_the_same_command_upgrades(tmp_path, monkeypatch):
    source, environment = tmp_path / "source", BARE | OFFLINE | {"HOME": str(tmp_path)}
    venv.create(tmp_path / "venv", symlinks=sys.platform != "win32")
    borrow_packages(tmp_path / "venv")

    def commit_and_install():
        run(
            "git init -q && git add . && git -c user.name=A -c user.email=a@example.org commit -qm A",
            source,
            environment,
        )
        run([tmp_path / "venv/bin/python", "-m", "pip", "install", f"git+{source.as_uri()}"], tmp_path, environment)

    copy_source(source)
    commit_and_install()
    (source / "static/site.css").write_text("/* newer */")
    commit_and_install()
    source.rename(tmp_path / "gone")

    monkeypatch.chdir(tmp_path)
    with Installed(tmp_path, PYTHONPATH="") as service:
        service.start("web", "--bind", service.port)
        assert urllib3.request("GET", f"{service.address}/static/site.css").data == b"/* newer */"
        assert "Chequeo de diabetes" in urllib3.request("GET", f"{service.address}/finished/?lang=es").data.decode()
        (tmp_path / "one.csv").write_text("age_years,sex,height_cm,weight_kg\n62,male,172,124\n")
        [scored] = csv.DictReader(service.run("score", "one.csv").stdout.splitlines())
        assert scored["risk_band"] == "high"
