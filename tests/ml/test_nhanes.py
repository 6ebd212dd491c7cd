import functools
import gzip
import hashlib
import json
import threading
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from predictor.ml import checks, nhanes, nhanes_files, training
from predictor.ml.cohort import Cohort
from predictor.ml.evaluation import evaluate
from predictor.ml.nhanes_files import DataError


@pytest.fixture(scope="module")
def earlier(datasets):
    return nhanes.load(datasets, nhanes_files.cycles_in("2001-2012"))


@pytest.fixture(scope="module")
def later(datasets):
    return nhanes.load(datasets, nhanes_files.cycles_in("2013-2016"))


def test_the_cohorts_have_their_known_sizes(earlier, later):
    sizes = [(len(cohort), cohort.diabetes.sum()) for cohort in (Cohort(earlier), Cohort(later))]
    assert sizes == [(24994, 1064), (8823, 374)]


def test_a_random_glucose_is_never_the_fasting_draw(later):
    with_reading = [subject.answers for subject in later if "random_glucose_mg_dl" in subject.answers]
    assert len(with_reading) > 4000
    assert not any("fasting_glucose_mg_dl" in person for person in with_reading)


@pytest.fixture(scope="module")
def trained(earlier):
    return training.fit(earlier, "cgru", 0)


def test_trained_on_earlier_years_it_beats_the_ada_test_on_later_ones(trained, later):
    figures = evaluate(trained, later)
    required, phone, vitals, labs, glucose = figures["tiers"].values()
    assert figures["share_trained_on"] == 0
    assert 0.74 < required["auc"] < 0.80 < phone["auc"] < 0.83 < labs["auc"] < 0.87  # above that, the label has leaked
    assert max(phone["missed"], labs["missed"]) < 0.75 * phone["ada_missed"]
    assert vitals["auc"] >= phone["auc"]
    assert glucose["auc"] > 0.90
    assert glucose["missed"] <= glucose["ada_missed"] / 3
    for tier in (required, phone, vitals, labs):
        calibration = [value for name, value in tier.items() if name.endswith(("over_expected", "slope"))]
        assert calibration == pytest.approx([1] * 4, abs=0.2)


def test_on_later_years_complications_rise_with_the_grade(trained, later):
    severity = evaluate(trained, later)["severity"]
    for basis, ratio in (("measured", 4), ("provisional", 2)):
        low, moderate, high = grades = severity[basis].values()
        assert high["albuminuria"] >= ratio * low["albuminuria"]
        assert low["retinopathy"] < moderate["retinopathy"] < high["retinopathy"]
        assert min(grade["people"] for grade in grades) >= sum(grade["people"] for grade in grades) / 10


@pytest.mark.parametrize("tier", ["phone", "labs"])
def test_leaving_a_question_blank_for_everyone_barely_moves_the_mean_risk(shipped, later, tier):
    shifts = checks.blank_shifts(shipped.risk, Cohort(later[::4]).table, tier)
    assert len(shifts) >= 12
    assert 0 < max(map(abs, shifts.values())) < 0.2


def test_no_change_for_the_worse_lowers_real_peoples_risk_and_the_check_would_notice(shipped, later):
    table = Cohort(later[::4]).table
    assert max(checks.wrong_way(shipped.risk, table).values()) < 0.005
    backwards = replace(shipped.risk, platt=-shipped.risk.platt, glucose=shipped.risk.glucose * ([1] + [-1] * 7))
    assert min(checks.wrong_way(backwards, table).values()) > 0.2


def test_the_shipped_model_knows_that_it_has_seen_the_later_years(shipped, later):
    assert evaluate(shipped, later)["share_trained_on"] == 1


@pytest.mark.parametrize("years", ["2002-2012", "2001-2018", "2013", "2013-2012"])
def test_years_must_be_whole_cycles(years):
    with pytest.raises(DataError, match="two-year"):
        nhanes_files.cycles_in(years)


@pytest.fixture
def publisher(datasets, tmp_path):
    """A server on loopback with one file laid out as the publisher lays it out."""
    file = next(file for file in nhanes_files.all_files() if file.name == "GHB_I")
    served = tmp_path / "site/2015/DataFiles/GHB_I.xpt"
    served.parent.mkdir(parents=True)
    served.write_bytes(gzip.decompress(file.path(datasets).read_bytes()))
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield file, served, lambda: nhanes_files.download(tmp_path, [file], print, address)
        server.shutdown()


def test_a_download_is_checked_hashed_and_not_repeated(publisher, tmp_path):
    file, served, download = publisher
    download()
    assert len(file.read(tmp_path)) == file.rows
    hashes = json.loads((tmp_path / "nhanes/sha256.json").read_text())
    assert hashes == {"GHB_I.xpt": hashlib.sha256(served.read_bytes()).hexdigest()}
    served.unlink()
    download()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "404"),
        (lambda path: path.write_text("<html>This page has moved</html>"), "not a SAS transport file"),
        (lambda path: path.write_bytes(path.read_bytes()[:8000]), "rows"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"LBXGH", b"OTHER")), "no column LBXGH"),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(publisher, tmp_path, spoil, message):
    file, served, download = publisher
    spoil(served)
    with pytest.raises(DataError, match=message):
        download()
    assert not file.path(tmp_path).exists()
