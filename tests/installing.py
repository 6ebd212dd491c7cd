"""Installs the product away from the checkout. Its dependencies are borrowed from the tests' own environment."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.service import ROOT

# Nothing is downloaded. pip reads its option `--no-build-isolation` from the environment upside down.
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_COMPILE": "0"}
BARE = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]), "LANG": "C.UTF-8"}


def run(command, folder, environment):
    """A list, or a line for the shell. Gives what it printed."""
    shell = isinstance(command, str)
    finished = subprocess.run(command, shell=shell, cwd=folder, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, f"{command}\n{finished.stdout}{finished.stderr}"
    return finished.stdout


def borrow_packages(venv):
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))


def copy_source(target):
    """What .dockerignore lets through."""
    target.mkdir(parents=True, exist_ok=True)
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!") and (path := ROOT / line[1:]).is_dir():
            shutil.copytree(path, target / path.name, ignore=shutil.ignore_patterns("__pycache__"))
        elif line.startswith("!"):
            shutil.copy(path, target)
