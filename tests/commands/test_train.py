import io
import json
import re

import pytest
from django.core.management import CommandError, call_command

from predictor.ml.model import Model
from predictor.models import TrainedModel
from tests.people import AT_RISK, WELL, labelled_csv
from tests.predictions import predict


def run(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


@pytest.fixture
def clinic_file(tmp_path):
    def write(rows, seed):
        path = tmp_path / f"clinic{seed}.csv"
        path.write_text(labelled_csv(rows, seed))
        return path

    return write


def test_a_labelled_file_trains_a_repeatable_model_that_knows_its_own_rows(clinic_file, tmp_path, score):
    own, other, model = clinic_file(600, 1), clinic_file(600, 2), tmp_path / "model.safetensors"
    run("train", "--data", own, "--out", model)
    assert "as a candidate" in run("train", "--data", own)
    assert bytes(TrainedModel.objects.get(active=False).file) == model.read_bytes()

    assert "trained on these rows" in run("evaluate", "--model", model, "--data", own)
    fresh = json.loads(run("evaluate", "--model", model, "--data", other, "--json"))
    assert not fresh["trained_on_these_rows"]
    assert fresh["tiers"]["phone"]["auc"] > 0.85
    assert run("card", "--model", model).count("trained on the file clinic1.csv") == 1


def test_what_the_training_file_never_held_changes_nothing(clinic_file, tmp_path):
    run("train", "--data", clinic_file(600, 1), "--out", tmp_path / "model")
    model = Model.from_bytes((tmp_path / "model").read_bytes())
    bare = {name: AT_RISK[name] for name in WELL}
    full = AT_RISK | {"general_health": "poor", "pulse_bpm": 110, "random_glucose_mg_dl": 180}
    assert len({found.p_diabetes for found in predict(model, bare, full)}) == 1


def test_the_card_is_one_page_that_needs_no_other_file(db):
    page = run("card")
    assert "trained on US adults and has had no clinical review" in page
    assert ".plot path" in page
    assert not re.search(r'src=|href="[^#]|url\(', page)


def test_too_few_cases_is_a_clear_message(clinic_file, tmp_path):
    with pytest.raises(CommandError, match="at least 50"):
        run("train", "--data", clinic_file(40, 1), "--out", tmp_path / "model")


def test_missing_public_data_says_how_to_get_it(settings, tmp_path):
    settings.DATASETS = tmp_path
    with pytest.raises(CommandError, match="`datasets` command"):
        run("train", "--out", tmp_path / "model")
