"""Whom a row is about, and what it adds, in the files that clinics and laboratories really send."""

import csv
import io
from datetime import timedelta

import pytest
import xlsxwriter

from predictor.actions import corrections, follow_up
from predictor.clinical.follow_up import Contact
from predictor.models import Assessment, Clinic, Patient
from tests.tasks.test_importing import ADA, HEADER, ada, counts, latest, problems


@pytest.fixture(autouse=True)
def ada_is_known(bring):
    bring(f"{HEADER}\n{ADA}")


@pytest.fixture
def ago(clinic):
    return lambda days: clinic.today() - timedelta(days)


def test_giving_an_undated_test_its_true_date_does_not_make_it_a_second_one(bring, later, ago):
    bring("mrn,hba1c_percent\nA1,7.0")
    later(days=30)
    assert counts(bring(f"mrn,hba1c_percent,date\nA1,7.0,{ago(33)}")) == (0, 0, 1, 0)
    assert latest().result.outcome.findings.confirmation == "needed"


def test_a_laboratory_result_is_not_a_repeat_of_a_finger_prick(bring, ago):
    bring("mrn,fasting_glucose_mg_dl,finger_prick\nA1,140,yes")
    assert counts(bring(f"mrn,fasting_glucose_mg_dl,date\nA1,140,{ago(0)}")) == (0, 1, 0, 0)


@pytest.mark.parametrize(
    ("column", "cell", "days", "urgency"),
    [
        ("very_unwell", "yes", 60, "emergency"),
        ("bp", "190/120", 200, "today"),
        ("random_glucose_mg_dl", 420, 3, "today"),
    ],
)
def test_an_undated_reason_for_care_that_comes_again_is_asked_about(bring, later, column, cell, days, urgency):
    bring(f"mrn,{column}\nA1,{cell}")
    later(days=days)
    job = bring(f"MRN,{column}\nA1,{cell}")
    assert ("Give its date" in problems(job)[0], job.rejects.get().urgency) == (True, urgency)


@pytest.mark.parametrize("order", [1, -1])
def test_the_order_of_a_persons_rows_does_not_decide_their_alerts(bring, ago, order):
    rows = [f"A1,{ago(80)},320,", f"A1,{ago(2)},95,"]
    assert bring("\n".join(["mrn,date,fasting_glucose_mg_dl,random_glucose_mg_dl", *rows[::order]])).alerts == 0
    assert ada().urgency.rank < 2
    rows = [f"A1,{ago(1)},45", f"A1,{ago(0)},100"]
    bring("\n".join(["mrn,date,random_glucose_mg_dl", *rows[::order]]))
    assert ada().alert == "emergency"


def test_a_result_may_come_above_the_row_that_makes_its_patient(bring):
    assert counts(bring(f"{HEADER},hba1c_percent\nB2,,,,,,6\nB2,Ben,1990-11-25,male,180,70,")) == (1, 1, 0, 0)


@pytest.mark.parametrize(
    ("name", "born", "same"),
    [
        ("Beth Example", "1961-04-03", False), ("Adam Example", "", False), ("Ada Married", "1961-04-03", True),
        ("EXAMPLE, A.", "", True), ("Ada Exampel", "1961-04-03", True), ("Ada Mary Example", "", True),
    ],
)  # fmt: skip
def test_a_twin_or_a_near_namesake_does_not_get_someones_result(bring, name, born, same):
    assert bring(f'mrn,name,dob,hba1c_percent\nA1,"{name}",{born},9.1').updated == same


def test_a_row_counter_or_a_word_for_no_number_is_not_a_record_number(bring):
    assert "count the rows" in bring("id,age,sex,height_cm,weight_kg\n1,50,F,160,60\n2,51,F,178,99").questions[0]
    job = bring("mrn,name,age,sex,height_cm,weight_kg,phone\nnone,Bo,50,F,160,60,none\nnone,Cy,51,F,178,99,0")
    assert (counts(job), Patient.objects.filter(record_number="", phone="").count()) == ((2, 0, 0, 0), 2)


def test_a_record_number_is_found_however_it_is_retyped(bring, api):
    bring(f"{HEADER}\n00 123b,Ben,1990-11-25,male,180,70")
    assert counts(bring("mrn,hba1c_percent\n123B,6")) == (0, 1, 0, 0)
    body = {"patient": {"name": "Ben", "record_number": "0123B"}, "answers": {}}
    assert "has this number" in api.post("/api/v1/assessments/", body, "application/json").text


def test_a_death_is_recorded_after_a_call_but_a_stale_list_takes_nobody_off_twice(bring, nurse):
    follow_up.record(patient=ada(), outcome=Contact("no_answer"), by=nurse)
    assert counts(bring("mrn,ended\nA1,moved")) == (0, 1, 0, 0)
    bring("mrn,hba1c_percent\nA1,6.9")
    assert (counts(bring("mrn,ended\nA1,moved")), ada().ended) == ((0, 0, 1, 0), "")
    bring("mrn,ended\nA1,died")
    assert ada().ended == "died"


def test_an_old_export_does_not_bring_back_a_mistake_but_a_fixed_row_goes_in(bring, as_nurse, nurse, ago):
    bring(f"mrn,fasting_glucose_mg_dl,pulse_bpm,date\nA1,320,70,{ago(1)}")
    exported = as_nurse.post("/export/", {"kind": "csv"}).getvalue()
    corrections.mark_in_error(assessment=latest(), by=nurse)
    assert (counts(bring(exported)), ada().alert) == ((0, 0, 1, 0), None)
    bring(f"mrn,fasting_glucose_mg_dl,pulse_bpm,date\nA1,120,70,{ago(1)}")
    assert latest().answers.number("pulse_bpm") == 70


@pytest.mark.parametrize("history", [{}, {"history": "on"}])
def test_a_diagnosis_survives_an_export_whatever_was_answered_later(bring, as_nurse, nurse, history):
    follow_up.diagnose(patient=ada(), by=nurse)
    bring("mrn,known_diabetes\nA1,no")
    exported = as_nurse.post("/export/", {"kind": "csv"} | history).getvalue()
    assert bring(exported).updated == 0
    nurse.clinics.add(other := Clinic.objects.create(name="Vale", time_zone="UTC", emergency_number="112"))
    bring(exported, into=other)
    assert other.patients.get().path == "known_diabetes"


def test_a_file_with_a_row_for_each_test_is_read_by_test_and_unit(bring):
    content = (
        "MRN,Analyte,Result,Units\nA1,HbA1c,12.5,%\nA1,Potassium,4.2,mmol/L\nA1,Random Glucose,650,mg/dL\n"
        "A1,FBS,7.2,mmol/L\nA1,HBA1C,12.5,%"
    )
    assert ["FBS (mmol/L)" in question for question in bring(content).questions] == [True]
    assert counts(bring(content, columns={"FBS (mmol/L)": "fasting_glucose_mmol_l"})) == (0, 3, 2, 0)
    values = {name: value.typed for name, value in latest().answers.items() if "glucose" in name or "a1c" in name}
    assert (sorted(values.values()), ada().alert) == (["12.5", "650", "7.2"], "emergency")


@pytest.mark.parametrize(
    ("content", "question"),
    [
        ("mrn,Last A1c\nA1,12.5%", "blood results"),
        ("mrn,Glucose result\nA1,650 mg/dL", "blood results"),
        ("mrn,Ketones\nA1,15", "which unit"),
        ("mrn,Visit date,fasting_glucose_mg_dl,Fasting glucose test date\nA1,2026-01-01,320,2022-03-04", "hold dates"),
        ("mrn,fasting_glucose_mg_dl,Drawn\nA1,320,20220304", "hold dates"),
    ],
)
def test_a_column_that_may_matter_is_never_dropped_unasked(bring, content, question):
    assert question in bring(content).questions[0]


@pytest.mark.parametrize(
    ("content", "problem", "urgency"),
    [
        *(
            (f"mrn,random_glucose_mg_dl\nA1,{cell}", "not an exact", "emergency")
            for cell in (">600", "HI", "650 H", "<50")
        ),
        ("mrn,hba1c_percent\nA1,>14.0", "not an exact", "soon"),
        ("mrn,BP\nA1,200-130", "such as 120/80", None),
        ("mrn,hba1c_percent,hba1c_date\nA1,5,unknown", "not a real date", None),
    ],
)
def test_a_value_that_is_not_exact_is_rejected_with_its_urgency(bring, content, problem, urgency):
    job = bring(content)
    assert (problem in problems(job)[0], job.rejects.get().urgency, Assessment.objects.count()) == (True, urgency, 1)


def test_a_date_that_contradicts_the_order_given_is_rejected(bring):
    assert "not a real date" in problems(bring("mrn,pulse_bpm,date\nA1,70,12/25/2025", dates="dmy"))[0]


def test_a_column_of_units_decides_each_rows_unit(bring, as_nurse):
    job = bring("MRN,Weight,Unit\nA1,190,lb\nZ9,80,kg")
    returned = as_nurse.get(f"/imports/{job.pk}/rejected.csv").getvalue().decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(returned))
    assert (latest().answers["weight_kg"].unit, row["Weight (kg)"], row["Weight (lb)"]) == ("lb", "80", "")


@pytest.mark.parametrize(
    "content",
    [
        "MRN,Test,Results,Units\nA1,Random glucose,650,mg/dL",
        "MRN,Test,Outcome,Units\nA1,Random glucose,650,mg/dL",
        "MRN,Test code,Test name,Result,Units\nA1,HBA1C,HbA1c,7.0,%\nA1,GLU,Random glucose,650,mg/dL",
        "MRN,Panel,Test,Result,Units\nA1,Glucose,Random glucose,650,mg/dL",
        "MRN,Test,Result,Units,Comment\nA1,Random glucose,650,mg/dL,\nZ1,Random glucose,90,mg/dL,Glucose normal",
        "MRN,Test,Result,Units,Status\nA1,HbA1c,,,Collected\nA1,Random glucose,650,mg/dL,Final",
        "Name:,Hill Clinic,Phone:,,Date:,\n2027\nMRN,Random glucose (mg/dL)\nA1,650\nName:,Date:",
    ],
)
def test_a_laboratorys_layout_does_not_hide_an_emergency(bring, content):
    assert (bring(content).questions, ada().alert) == ([], "emergency")


def test_one_visits_vitals_are_judged_together_and_an_odd_unit_is_asked_about(bring):
    bring("mrn,bp\nA1,110/70")
    content = "MRN,Test,Result,Units\nA1,DBP,125,mmHg\nA1,SBP,170,mmHg\nA1,ALT,30,IU/L"
    assert (counts(bring(content)), ada().alert, "alt_u_l" in latest().answers) == ((0, 2, 0, 0), "today", True)
    assert len(bring(f"{content}\nA1,Weight,14,stones\nA1,,650,mg/dL").questions) == 2


@pytest.mark.parametrize(("headings", "cells"), [("Status,Result", "Active,N"), ("Result,Test due", "Booked,HbA1c")])
def test_a_column_called_result_need_not_hold_tests(bring, headings, cells):
    assert counts(bring(f"mrn,{headings}\nA1,{cells}")) == (0, 0, 1, 0)


@pytest.mark.parametrize("cell", ["ketones_mmol_l\nA1,HI", "ketones_mmol_l\nA1,>3.0", "random_glucose_mmol_l\nA1,<3.0"])
def test_a_result_just_past_a_limit_counts_as_past_it(bring, cell):
    assert bring(f"mrn,{cell}").rejects.get().urgency == "emergency"


@pytest.mark.parametrize(("headings", "refused"), [("MRN|HbA1c (%)", True), ("Range|HbA1c|Fasting glucose", False)])
def test_a_second_sheet_matters_only_if_it_is_about_people(bring, headings, refused):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        (sheet := book.add_worksheet()).write_row(0, 0, HEADER.split(","))
        sheet.write_row(1, 0, ADA.split(","))
        book.add_worksheet().write_row(0, 0, headings.split("|"))
    assert ("More than one sheet" in bring(content.getvalue(), "a.xlsx").error) == refused
