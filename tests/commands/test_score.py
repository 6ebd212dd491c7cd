"""cases.csv holds made-up people, with model-labelled answers from the rules in docs/clinical.md."""

import csv
import io
from pathlib import Path

import pytest

from tests.service import Service

CASES = Path(__file__).with_name("cases.csv")
WANTED = list(csv.DictReader(CASES.read_text().splitlines()))
HEADER = (
    "id,path,p_diabetes,p_prediabetes,risk_band,ada_score,glycaemia,severity,severity_basis,urgency,"
    "reason_1,reason_2,reason_3,problem"
)


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    service = Service(tmp_path_factory.mktemp("score"))
    return service, service.run("score", CASES, "--explain")


@pytest.mark.parametrize("number", range(len(WANTED)), ids=[case["id"] for case in WANTED])
def test_each_case_gets_its_wanted_answers(scored, number):
    case, row = WANTED[number], list(csv.DictReader(io.StringIO(scored[1].stdout)))[number]
    columns = ("path", "ada_score", "glycaemia", "severity", "severity_basis", "urgency")
    wanted = {name: case[f"want_{name}"] for name in columns if case[f"want_{name}"] != "*"}
    assert {name: row[name] for name in ("id", *wanted)} == {"id": case["id"], **wanted}
    assert case["want_problem_names"] in row["problem"]
    assert bool(row["problem"]) == bool(case["want_problem_names"])
    assert len(row["p_diabetes"]) == (7 if row["path"] == "screening" else 0)


def test_it_prints_the_promised_columns_exits_1_on_problems_and_stores_nothing(scored):
    service, finished = scored
    assert (finished.stdout.partition("\n")[0], finished.returncode) == (HEADER, 1)
    assert finished.stderr.count("want_path") == 1
    assert list(service.folder.iterdir()) == []


def test_a_file_that_is_shared_between_cores_comes_out_whole_and_in_order(scored, service, tmp_path):
    header, *cases = CASES.read_text().splitlines()
    (tmp_path / "many.csv").write_text("\n".join([header, *cases * 60]))
    finished = service.run("score", tmp_path / "many.csv")

    def unexplained(text):
        return [row[:10] + row[13:] for row in csv.reader(io.StringIO(text))][1:]

    assert unexplained(finished.stdout) == unexplained(scored[1].stdout) * 60
    assert f"{60 * sum(bool(case['want_problem_names']) for case in WANTED)} of 2,760 rows" in finished.stderr


def test_a_clean_file_exits_0_and_ids_stay_text_in_a_spreadsheet(service, tmp_path):
    (tmp_path / "a.csv").write_text("id,age,sex,height_cm,weight_kg\n=1+1,40,f,160,60\n,40,m,170,70\n")
    finished = service.run("score", tmp_path / "a.csv")
    assert [line.split(",")[0] for line in finished.stdout.splitlines()] == ["id", "'=1+1", "2"]
    assert finished.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["missing.csv"], "No such file"), ([CASES, "--model", CASES], "not a diabetesapp model")],
)
def test_what_cannot_be_read_exits_2_with_the_reason(service, arguments, message):
    finished = service.run("score", *arguments)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert message in finished.stderr
