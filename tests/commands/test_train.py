import io
import json
import re

import pandas as pd
import pytest
from django.core.management import CommandError, call_command

from predictor.ml import training
from predictor.ml.cohort import Subject
from predictor.ml.model import Model
from predictor.models import TrainedModel
from tests.clinics import as_csv, shuffled, simulate, store
from tests.people import AT_RISK, WELL, answers, labelled_csv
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


def test_a_labelled_file_trains_a_repeatable_model_that_knows_its_own_rows(clinic_file, tmp_path, score, monkeypatch):
    monkeypatch.setattr("predictor.ml.network_fitting.FEWEST_STEPS", 30)
    own, other, model = clinic_file(600, 1), clinic_file(600, 2), tmp_path / "model.safetensors"
    run("train", "--data", own, "--out", model)
    assert "as a candidate" in run("train", "--data", own)
    assert bytes(TrainedModel.objects.get(active=False).file) == model.read_bytes()

    assert "trained on these rows" in run("evaluate", "--model", model, "--data", own)
    fresh = json.loads(run("evaluate", "--model", model, "--data", other, "--json"))
    assert not fresh["trained_on_these_rows"]
    assert fresh["tiers"]["phone"]["auc"] > 0.85
    assert run("card", "--model", model).count("trained on 600 people in the file clinic1.csv") == 2


def test_the_command_recalibrates_on_the_clinics_records_and_gives_the_verdict(clinic, score, tmp_path):
    store(simulate(tested=400, odds=4))
    printed = run("train", "--depth", "recalibrate")
    assert re.search(r"Beside cgru-\w+: better\.", printed)
    assert not TrainedModel.objects.get(shipped=False).comparison().refusal

    (tmp_path / "shuffled.csv").write_text(as_csv(shuffled(simulate(tested=400, odds=4))))
    assert "It cannot be activated" in run("train", "--depth", "recalibrate", "--data", tmp_path / "shuffled.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--depth fine-tune --public", "only your own data"),
        ("--depth recalibrate --recipe logistic", "keeps the active model's recipe"),
        ("--clinic --questionnaire pima", "only `screening`"),
        ("--depth recalibrate", "at least 30 .* has 0 and 0"),
    ],
)
def test_choices_that_do_not_go_together_are_a_clear_message(db, arguments, message):
    with pytest.raises(CommandError, match=message):
        run("train", *arguments.split())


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


@pytest.fixture
def train_on(tmp_path):
    def train_on(change):
        people = change(pd.read_csv(io.StringIO(labelled_csv(1200, 3))))
        people.to_csv(tmp_path / "people.csv", index=False)
        run("train", "--data", tmp_path / "people.csv", "--out", tmp_path / "model")
        return Model.from_bytes((tmp_path / "model").read_bytes()), people

    return train_on


@pytest.mark.parametrize("ordered_from", [6.0, 6.5])
@pytest.mark.thorough
def test_a_second_test_ordered_because_the_first_was_high_does_not_inflate_the_chances(train_on, ordered_from):
    model, people = train_on(
        lambda p: p.assign(fasting_glucose_mg_dl=(18 * p.hba1c_percent).where(p.hba1c_percent >= ordered_from))
    )
    found = predict(model, *people[list(WELL)].to_dict("records"))
    assert sum(one.p_diabetes for one in found) == pytest.approx((people.hba1c_percent >= 6.5).sum(), rel=0.1)
    assert model.about["held_out"]["calibrated_on"] == "everyone"


@pytest.mark.thorough
def test_a_rare_or_constant_value_is_not_learned_and_the_card_does_not_list_it(train_on):
    model, _ = train_on(lambda p: p.assign(alt_u_l=(p.age_years + 5)[:8], pulse_bpm=72, smoking="never", active="yes"))
    assert model.about["predictors"] == list(WELL)
    odd = WELL | {"alt_u_l": 80, "pulse_bpm": 72, "smoking": "never", "active": "no", "random_glucose_mg_dl": 180}
    assert len({found.p_diabetes for found in predict(model, WELL, odd)}) == 1


def test_one_persons_visits_are_never_on_both_sides_of_the_held_out_split():
    visits = [
        Subject(
            answers(weight_kg=60 + visit, age_years=20 + person, hba1c_percent=5 + 2 * (person % 2)), id=str(person)
        )
        for person in range(40)
        for visit in range(3)
    ]
    kept, held_out, _ = training.split(visits, 0)
    assert len(held_out) == 24
    assert not {subject.id for subject in kept} & {subject.id for subject in held_out}


@pytest.mark.thorough
def test_a_model_of_women_alone_says_so_and_still_explains_a_man(train_on, tmp_path):
    model, _ = train_on(lambda people: people.assign(sex="female"))
    assert "age" in predict(model, AT_RISK, explain=True)[0].explanation.reasons
    assert "absent from its training data: male" in run("card", "--model", tmp_path / "model")


def test_straight_after_an_upgrade_commands_use_the_newly_shipped_model(db):
    TrainedModel.objects.create(
        questionnaire="screening", sha256="0", file=b"old", metadata={}, shipped=True, active=True
    )
    assert "trained on US adults" in run("card")
