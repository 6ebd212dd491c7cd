"""`score`, `train`, `evaluate`, `card` and `reproduce` with the research questionnaires."""

import csv
import gzip
import io
import json
import re

import pandas as pd
import pytest
from django.core.management import CommandError, call_command

from predictor import installed, papers
from predictor.ml.loading import load
from tests import research
from tests.research import HIGH, LOW

pytestmark = pytest.mark.django_db


def run(*arguments):
    output, notes = io.StringIO(), io.StringIO()
    try:
        call_command(*map(str, arguments), stdout=output, stderr=notes)
    except SystemExit as stop:
        notes.write(f"exit {stop.code}")
    return output.getvalue(), notes.getvalue()


@pytest.fixture
def score_people(tmp_path):
    def score_people(name, *people, options=()):
        pd.DataFrame(people).to_csv(tmp_path / "people.csv", index=False)
        output, notes = run("score", tmp_path / "people.csv", "--questionnaire", name, *options)
        return list(csv.DictReader(io.StringIO(output))), notes

    return score_people


@pytest.mark.parametrize(
    ("name", "filled", "urgencies"),
    [
        ("lifestyle", "severity severity_basis", ["", ""]),
        ("pima", "glycaemia urgency", ["none", "routine"]),
        ("lab_panel", "p_prediabetes glycaemia urgency", ["none", "soon"]),
        ("checkup", "glycaemia urgency", ["none", "soon"]),
    ],
)
def test_score_fills_the_columns_that_apply_and_says_that_it_is_research(score_people, name, filled, urgencies):
    (low, high), notes = score_people(name, LOW[name], HIGH[name], options=["--explain"])
    given = {column for column, cell in high.items() if cell} - {"reason_2", "reason_3"}
    assert given == {"id", "p_diabetes", "reason_1", *filled.split()}
    assert [low["urgency"], high["urgency"]] == urgencies
    assert notes.startswith("Research only. It was trained on")


@pytest.mark.parametrize(
    ("name", "change", "urgency", "problem"),
    [
        ("pima", {"Glucose": 650}, "emergency", ""),
        ("pima", {"Glucose": 7.5}, "", "Did you mean mmol/L?"),
        ("pima", {"Glucose": 320, "BMI": 900}, "today", "BMI: 900 is too high"),
        ("pima", {"BloodPressure": 125}, "today", ""),
        ("pima", {"Age": 12, "Glucose": 250}, "today", "Age: This questionnaire is for adults"),
        ("checkup", {"known_diabetes": "yes", "fasting_glucose_mg_dl": 60}, "today", ""),
        ("checkup", {"pregnant": "yes", "systolic_mmhg": 165}, "emergency", ""),
        ("lifestyle", {"very_unwell": "yes"}, "emergency", ""),
        ("lifestyle", {"Random glucose (mg/dL)": "high"}, "", "random_glucose_mg_dl: “high” is not a number"),
        ("pima", {"Glucose": 0, "BloodPressure": 0, "SkinThickness": 0, "Insulin": 0, "BMI": 0}, "", "Only 3 of the 8"),
        ("lab_panel", {"HbA1c": "", "HbA1c_mmol_mol": 48}, "soon", ""),
        ("checkup", {"fasting_glucose_mg_dl": 50}, "emergency", ""),
        ("checkup", {"hba1c_percent": 11}, "soon", ""),
        ("lifestyle", {"Age": 45}, "", "“45” is not one of: 1, 2"),
    ],
)
def test_the_rules_judge_a_research_row_even_when_it_is_refused(score_people, name, change, urgency, problem):
    (row,), _ = score_people(name, LOW[name] | change)
    assert (row["urgency"], bool(row["problem"])) == (urgency, bool(problem))
    assert problem in row["problem"]


def test_published_codes_plain_words_and_other_units_give_the_same_chance(score_people):
    coded = {"HighBP": "1.0", "HighChol": "1.0", "Smoker": "0.0", "GenHlth": "5.0", "Sex": "0.0", "Age": "10.0"}
    lifestyle, _ = score_people("lifestyle", HIGH["lifestyle"], HIGH["lifestyle"] | coded)
    pima, _ = score_people(
        "pima", *(HIGH["pima"] | {"Glucose": g, "Glucose (mmol/L)": m} for g, m in [(180.16, ""), ("", 10)])
    )
    assert [len({row["p_diabetes"] for row in rows} - {""}) for rows in (lifestyle, pima)] == [1, 1]


@pytest.mark.parametrize(("name", "file", "rows"), [("pima", "pima.csv", 768), ("lab_panel", "lmch.csv", 1000)])
def test_every_row_of_a_published_file_is_scored(datasets, name, file, rows):
    output, notes = run("score", datasets / file, "--questionnaire", name)
    assert pd.read_csv(io.StringIO(output)).p_diabetes.count() == rows
    assert notes.count("\n") == 1


def test_a_file_or_a_model_of_another_questionnaire_is_refused_by_name(score_people):
    with pytest.raises(CommandError, match=r"no column for Pregnancies, Glucose.* in the pima questionnaire"):
        score_people("pima", LOW["lab_panel"])
    with pytest.raises(CommandError, match="It is for the checkup questionnaire, not pima"):
        score_people("pima", LOW["pima"], options=["--model", installed.shipped("checkup")])


def test_a_file_trains_a_model_that_scores_knows_its_rows_and_has_a_card(tmp_path):
    own, other, model = tmp_path / "own.csv.gz", tmp_path / "other.csv", tmp_path / "model"
    table = research.labelled("pima", 300)
    own.write_bytes(gzip.compress(table.assign(diabetes=["maybe", *table.diabetes[1:]]).to_csv(index=False).encode()))
    research.labelled("pima", 300, seed=1).to_csv(other, index=False)
    _, notes = run("train", "--questionnaire", "pima", "--recipe", "logistic", "--data", own, "--out", model)

    assert "Left out 1 row with a problem. Row 1, diabetes: “maybe”" in notes
    assert "trained on these rows" in run("evaluate", "--model", model, "--data", own)[0]
    fresh = json.loads(run("evaluate", "--model", model, "--data", other, "--json")[0])
    assert (fresh["trained_on_these_rows"], fresh["auc"] > 0.9) == (False, True)
    assert "trained on 299 people in the file own.csv.gz" in run("card", "--model", model)[0]
    assert len(run("score", other, "--model", model)[0].splitlines()) == 301


@pytest.mark.parametrize(("label", "real"), [("Diabetes_binary", 0.139), ("diabetes", 0.5)])
def test_only_a_half_and_half_brfss_file_is_corrected_for_prevalence(tmp_path, label, real):
    people = research.labelled("lifestyle", 400).groupby("diabetes").head(100).rename(columns={"diabetes": label})
    people.to_csv(file := tmp_path / "a.csv", index=False)
    run("train", "--questionnaire", "lifestyle", "--recipe", "logistic", "--data", file, "--out", tmp_path / "model")
    assert load((tmp_path / "model").read_bytes()).prevalence[1] == pytest.approx(real, abs=0.001)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.drop(columns="diabetes"), "no column for the label: diabetes or Outcome"),
        (lambda table: table.assign(diabetes=0), "at least 25 different people.* 0 with diabetes"),
        (lambda table: pd.concat([table[:30]] * 9), "at least 25 different people"),
        (lambda table: table.assign(Age=5), "no usable row. Row 1, Age"),
    ],
)
def test_a_file_that_cannot_train_says_why(tmp_path, spoil, message):
    spoil(research.labelled("pima", 200)).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(CommandError, match=message):
        run("train", "--questionnaire", "pima", "--data", tmp_path / "a.csv", "--out", tmp_path / "model")


@pytest.mark.thorough
def test_a_quick_reproduction_shows_its_progress_and_writes_one_page_with_every_paper(datasets, service, tmp_path):
    finished = service.run("reproduce", "--quick", "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert re.search(r"\b(\d+) of \1: ", finished.stderr)
    assert [line.split(" on ")[0] for line in finished.stdout.splitlines()[2:]] == [
        "| CGRU", *["| Skip-GRU"] * 3, "| RFE-GRU", "| Deep DNN",
    ]  # fmt: skip
    assert all(f'id="{name}"' in page for name in papers.NAMES)
    assert page.count('<img src="data:image/png') >= 20
    assert "This is a quick run" in page
    assert not re.search(r'src="[^d]|href="[^#]|url\(|\bnan\b', re.sub(r"base64,[^\"]+", "", page))
