"""Any recipe on any questionnaire: it learns, it leaks nothing, and it survives its file."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
import safetensors.numpy

from predictor import installed
from predictor.clinical.questionnaires import PIMA, RESEARCH
from predictor.exchange.people import PeopleFile
from predictor.ml import dataset, research_training, training
from predictor.ml.cohort import Subject
from predictor.ml.dataset import Dataset
from predictor.ml.loading import load
from predictor.ml.model_file import ModelError, _checksum, read_metadata
from predictor.ml.parts.step import Step
from predictor.ml.pipeline import hurried
from predictor.ml.recipes import RECIPES
from predictor.papers.peers import BASELINES, BOOSTING
from predictor.papers.studies import Study, run_fold
from tests import predictions, research
from tests.people import AT_RISK, TODAY, WELL, labelled_csv


@pytest.fixture
def in_a_hurry(monkeypatch):
    monkeypatch.setattr("predictor.ml.parts.selection.MOST_SHUFFLED", 240)
    monkeypatch.setattr("predictor.ml.network_fitting.FEWEST_STEPS", 30)
    for name, recipe in RECIPES.items():
        monkeypatch.setitem(RECIPES, name, hurried(recipe))


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("name", RESEARCH)
def test_a_recipe_learns_a_research_questionnaire_and_gives_the_same_after_saving(name, recipe, tmp_path, in_a_hurry):
    research.labelled(name, 240).to_csv(tmp_path / "a.csv", index=False)
    data, refused = dataset.read(PeopleFile(tmp_path / "a.csv", TODAY, questionnaire=RESEARCH[name]), "a.csv")
    model = replace(research_training.fit(data, RECIPES[recipe], seed=0), about={"questionnaire": name})
    restored = load(model.to_bytes())

    assert not refused
    assert research_training.evaluate(model, data)["auc"] > (0.7 if recipe == "deep-dnn" else 0.85)
    assert np.array_equal(restored.predict_proba(data.table), model.predict_proba(data.table))
    people = research.LOW[name], research.HIGH[name]
    assert research.predict(restored, *people, explain=True) == research.predict(model, *people, explain=True)
    assert restored.to_bytes() == model.to_bytes()


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.thorough("rfe-gru")
def test_a_recipe_learns_screening_and_gives_the_same_after_saving(recipe, tmp_path, in_a_hurry):
    (tmp_path / "a.csv").write_text(labelled_csv(400, 1))
    subjects = [Subject(person.checked.answers) for person in PeopleFile(tmp_path / "a.csv", TODAY)]
    model = training.fit(subjects, recipe, 0)
    well, at_risk = found = predictions.predict(load(model.to_bytes()), WELL, AT_RISK, explain=True)

    assert found == predictions.predict(model, WELL, AT_RISK, explain=True)
    assert well.p_diabetes < at_risk.p_diabetes
    assert bool(at_risk.gates) == (recipe == "skip-gru")
    assert all(one.p_diabetes <= at_risk.p_diabetes for one in at_risk.comparisons)


@pytest.fixture(scope="module")
def tempting():
    """Every row comes three times and half of a column is blank, so a leak of either kind would pay."""
    random = np.random.default_rng(0)
    x = random.normal(size=(400, len(PIMA.inputs)))
    x[::2, 4] = np.nan
    table = {field.name: np.tile(column, 3) for field, column in zip(PIMA.inputs, x.T, strict=True)}
    return Dataset.of(PIMA, "noise", table, np.tile(x[:, 1] > 0.3, 3).astype(np.int64))


def auc_of(study):
    return np.mean([run_fold(study, fold)[study.own].figures["auc"] for fold in range(study.folds)])


CHANCE = pytest.approx(0.5, abs=0.09)  # three standard errors, for 400 different people


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.thorough("rfe-gru")
def test_with_shuffled_labels_every_recipe_scores_at_chance(tempting, recipe):
    assert auc_of(Study(tempting, 2, {recipe: RECIPES[recipe]}).hurried().by_chance()) == CHANCE


def test_that_test_would_notice_repeats_across_folds_or_blanks_filled_by_class(tempting):
    honest = Study(tempting, 2, {BOOSTING: BASELINES[BOOSTING]}).by_chance()
    data = honest.data
    by_class = data.table | {"Insulin": np.where(np.isnan(data.table["Insulin"]), data.labels, data.table["Insulin"])}
    assert auc_of(honest) == CHANCE
    assert auc_of(replace(honest, data=replace(data, groups=np.arange(len(data))))) > 0.7
    assert auc_of(replace(honest, data=replace(data, table=by_class))) > 0.7


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.thorough("rfe-gru")
def test_nothing_that_a_fold_learns_depends_on_its_held_out_rows(tempting, recipe):
    @dataclass(frozen=True, eq=False)
    class SameSplit(Study):
        def held_out(self, fold):
            return tempting.groups % 4 != 0

    def learned(data):
        return run_fold(SameSplit(data, 2, {recipe: hurried(RECIPES[recipe])}), 0)[recipe].pipeline.arrays()

    held = tempting.groups % 4 != 0
    table = {name: np.where(held, 50 - 9 * column, column) for name, column in tempting.table.items()}
    altered = replace(tempting, table=table, labels=np.where(held, 1 - tempting.labels, tempting.labels))
    np.testing.assert_equal(learned(altered), learned(tempting))


def test_every_step_of_a_recipe_has_a_name_and_a_title_of_its_own():
    kinds = {type(step) for recipe in RECIPES.values() for step in recipe}
    assert all(issubclass(kind, Step) and {"name", "title"} <= vars(kind).keys() for kind in kinds)
    assert len({kind.name for kind in kinds}) == len(kinds)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"steps": ["min_max", "from_the_future"]}, "step that this version lacks: from_the_future"),
        ({"steps": ["logistic"]}, "damaged"),
        ({"fields": {"Glucose": []}}, "other questions"),
        ({"inputs": ["Glucose"]}, "other questions"),
    ],
)
def test_a_research_model_that_does_not_fit_this_version_is_refused(change, message):
    content = installed.shipped("pima").read_bytes()
    arrays, metadata = safetensors.numpy.load(content), read_metadata(content) | change
    metadata["checksum"] = _checksum(arrays, metadata)
    with pytest.raises(ModelError, match=message):
        load(safetensors.numpy.save(arrays, {"diabetesapp": json.dumps(metadata)}))
