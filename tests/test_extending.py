"""The architecture page's examples, applied to a copy of the source."""

import json
import re
import shutil
import subprocess
import sys
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from tests.people import AT_RISK, labelled_csv, phone_form
from tests.predictions import predict
from tests.service import ROOT, Service

ENTRY, COLUMN, RECIPE = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
TRAIN_AND_ASK = """
import json, sys
from pathlib import Path
from predictor.ml import nhanes, training
from predictor.ml.loading import load
from tests.people import AT_RISK
from tests.predictions import predict
model = load(training.fit(nhanes.load(Path(sys.argv[1]), [2015]), "cgru", 0).to_bytes())
no, yes = predict(model, *(AT_RISK | {"liver_condition": answer} for answer in ("no", "yes")), explain=True)
print(json.dumps([no.p_diabetes, yes.p_diabetes, [effect.factor for effect in yes.explanation.effects]]))
"""


@pytest.fixture
def extended(tmp_path, migrated):
    for folder in ("diabetesapp", "predictor", "templates", "static", "locale"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for path, start, addition in (
        ("clinical/catalogue.py", "\n)\n\nFROM_STAFF", f"\n{ENTRY},"),
        ("ml/nhanes.py", "\n}  # fmt: skip", "\n" + COLUMN),
    ):
        source = tmp_path / "predictor" / path
        before, after = source.read_text().split(start)
        source.write_text(before + addition + start + after)
    (tmp_path / "predictor/ml/recipes/pca_logistic.py").write_text(RECIPE)
    with Service(tmp_path, PYTHONPATH=f"{tmp_path}:{ROOT}", PYTHONSAFEPATH="1") as service:
        service.migrated = migrated
        yield service


def test_a_new_question_is_asked_and_kept_and_the_shipped_model_still_scores(extended, shipped):
    extended.start("--port", extended.port)
    extended.add_clinic()
    found = extended.assess(AT_RISK | {"liver_condition": "yes"})
    assert found["result"]["p_diabetes"] == predict(shipped, AT_RISK)[0].p_diabetes
    assert "liver_condition" in json.dumps(extended.api(f"assessments/{found['id']}/fhir/"))
    with urlopen(extended.form, urlencode(phone_form(liver_condition="perhaps")).encode()) as response:
        assert "told that you have a liver condition?" in response.read().decode()


def test_a_model_learns_a_new_question_from_its_training_column(extended, datasets):
    command = [sys.executable, "-c", TRAIN_AND_ASK, datasets]
    printed = subprocess.run(command, env=extended.environment, stdout=subprocess.PIPE, check=True).stdout
    no, yes, factors = json.loads(printed)
    assert yes > no
    assert "liver_condition" in factors


def test_a_new_recipe_trains_from_its_one_file(extended, tmp_path):
    (tmp_path / "people.csv").write_text(labelled_csv(600, 1))
    options = ["--data", tmp_path / "people.csv", "--out", tmp_path / "model"]
    assert extended.run("train", "--recipe", "pca-logistic", *options).returncode == 0
    assert extended.run("evaluate", "--model", tmp_path / "model", *options[:2]).returncode == 0
