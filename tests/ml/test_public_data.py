import gzip
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest

from predictor.clinical.questionnaires import CHECKUP, LAB_PANEL, LIFESTYLE, PIMA
from predictor.ml import public_data
from predictor.ml.downloads import DataError
from predictor.ml.public_data import FILES
from tests import research


@pytest.mark.parametrize(
    ("questionnaire", "counts", "different", "blanks"),
    [
        (PIMA, [500, 268], 768, [0, 5, 35, 227, 374, 11, 0, 0]),
        (LAB_PANEL, [103, 844, 53], 752, [0, 0, 0, 0, 4, 1] + [0] * 5),
    ],
    ids=["pima", "lmch"],
)
def test_a_published_file_is_read_whole(datasets, questionnaire, counts, different, blanks):
    data = public_data.load(questionnaire, datasets)
    assert (data.counts.tolist(), len(set(data.groups))) == (counts, different)
    assert np.isnan(data.rows.x).sum(axis=0).tolist() == blanks


def test_the_checkup_stand_in_is_adults_who_fasted_and_its_label_is_no_input(datasets):
    data = public_data.load(CHECKUP, datasets, [2015])
    assert data.rows.x.shape[1] == 11
    assert "hba1c_percent" not in data.table
    assert not np.isnan(data.table["fasting_glucose_mg_dl"]).any()
    assert np.isnan(data.table["ldl_mg_dl"]).mean() < 0.15
    assert 0.1 < data.labels.mean() < 0.25


@pytest.fixture
def mirror(tmp_path):
    (served := tmp_path / "served").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield served, f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def as_openml_has_it(people):
    table = research.labelled("pima", people)
    table.columns = ["preg", "plas", "pres", "skin", "insu", "mass", "pedi", "age", "class"]
    return table.assign(**{"class": table["class"].map({0: "tested_negative", 1: "tested_positive"})})


def test_pima_is_downloaded_under_openmls_names_and_hashed(mirror, tmp_path):
    as_openml_has_it(768).to_csv(mirror[0] / "pima.csv", index=False)
    FILES[PIMA].download(tmp_path, mirror[1])
    assert FILES[PIMA].read(tmp_path).labels.tolist() == research.labelled("pima", 768).diabetes.tolist()
    assert list(json.loads((tmp_path / "sha256.json").read_text())) == ["pima.csv"]


@pytest.mark.parametrize(
    ("spoil", "message"), [(lambda t: t[:700], "700 rows"), (lambda t: t.drop(columns="plas"), "no column Glucose")]
)
def test_a_download_that_is_not_the_published_file_is_not_kept(mirror, tmp_path, spoil, message):
    spoil(as_openml_has_it(768)).to_csv(mirror[0] / "pima.csv", index=False)
    with pytest.raises(DataError, match=message):
        FILES[PIMA].download(tmp_path, mirror[1])
    assert not (tmp_path / "pima.csv").exists()


def test_the_half_and_half_file_is_drawn_from_the_whole_survey(mirror, tmp_path):
    survey = pd.DataFrame(research.LOW["lifestyle"] | {"Diabetes_binary": (np.arange(253_680) < 35_346).astype(int)})
    survey.to_csv(mirror[0] / "lifestyle.csv", index_label="ID")
    FILES[LIFESTYLE].download(tmp_path, mirror[1])
    with gzip.open(tmp_path / FILES[LIFESTYLE].name) as file:
        drawn = pd.read_csv(file)
    assert (drawn.Diabetes_binary.value_counts().tolist(), drawn.ID.is_unique) == ([35_346, 35_346], True)


def test_without_lmch_the_error_says_where_to_get_it_and_where_to_put_it(tmp_path):
    FILES[LAB_PANEL].download(tmp_path)
    with pytest.raises(DataError, match=rf"{tmp_path}/lmch.csv is missing.*data.mendeley.com"):
        public_data.load(LAB_PANEL, tmp_path)
