import csv
import io
from datetime import timedelta

import pytest
from django.db import connection

from predictor.actions import batches, corrections, exports, follow_up, imports, merging, results
from predictor.clinical.follow_up import Step
from predictor.exchange import table
from predictor.forms.staff import CorrectionForm
from predictor.models import Assessment, AuditEntry, Duplicate, ImportPart, Patient, RejectedRow, Result, TrainedModel
from predictor.tasks import importing, scoring, training
from tests.people import AT_RISK, WELL

HEADER = "record_number,name,date_of_birth,sex,height_cm,weight_kg"
ADA, BEN = "A1,Ada Example,1961-04-03,female,160,95", "B2,Ben Sample,1990-11-25,male,180,70"
LIST = f"{HEADER}\n{ADA}\n{BEN}\n"


def counts(job):
    assert (job.error, job.questions) == ("", [])
    return job.new_patients, job.updated, job.unchanged, job.rejected


def problems(job):
    return [row.problem for row in job.rejects.order_by("line")]


def ada():
    return Patient.objects.get(record_number="A1")


def latest():
    return ada().standing().last()


@pytest.fixture
def ago(clinic):
    return lambda days: clinic.today() - timedelta(days)


def test_a_preview_counts_and_stores_no_patient(bring, nurse, work):
    job = bring(LIST + "C3,Cy Third,1970-01-01,male,17,80\n", confirmed=False)
    assert (job.in_preview, counts(job), Patient.objects.count()) == (True, (2, 0, 0, 1), 0)
    assert job.columns[2]["examples"][0] == "3 Apr 1961"
    assert imports.confirm(job=job, by=nurse)
    work()
    job.refresh_from_db()
    assert (job.status, counts(job), Patient.objects.count(), job.rejects.get().line) == ("done", (2, 0, 0, 1), 2, 4)
    assert (ImportPart.objects.count(), job.columns[1]["examples"]) == (0, [])


def test_an_imported_patient_is_stored_as_one_from_a_form_is(bring, assess, score):
    job = bring(f"name,{','.join(AT_RISK)}\nAda Example,{','.join(AT_RISK.values())}")
    imported = Assessment.objects.get()
    assert (imported.patient.band, imported.patient.scoring, job.unexplained.count()) == ("high", "done", 1)
    typed = assess(AT_RISK)
    score()
    assert scoring.explain_a_few()
    assert not scoring.explain_a_few()
    rows = Patient.objects.values()
    differing = {name for name, value in rows[0].items() if value != rows[1][name]}
    assert differing == {"id", "created_at", "moved_at", "revision"}
    one, other = (Result.objects.get(assessment=each) for each in (imported, typed))
    assert (one.numbers, one.chart, one.status, job.unexplained.count()) == (other.numbers, other.chart, "done", 0)
    assert AuditEntry.objects.get(subject_id=imported.pk).user_id == job.created_by_id


def test_opening_a_record_gets_its_reasons_at_once_from_the_model_that_scored_it(bring, as_nurse, score):
    bring(LIST)
    before = latest().result
    TrainedModel.objects.update(active=False)
    assert "Chance of undiagnosed diabetes" in as_nurse.get(f"/patients/{ada().pk}/").text
    score()
    after = latest().result
    assert (after.status, after.model, after.outcome.prediction.p_diabetes) == ("done", before.model, ada().p_diabetes)
    assert "<svg" in after.chart
    results.hurry(before)
    assert sorted(Result.objects.values_list("status", flat=True)) == ["done", "held"]


@pytest.mark.parametrize("numbers", [True, False])
def test_the_same_file_adds_nothing_however_and_whenever_it_is_sent(bring, later, numbers):
    content = f"{HEADER},hba1c_percent,unintended_weight_loss\n{ADA},6.8,yes\n{BEN},,\n{BEN},,"
    content = content if numbers else content.replace("A1,", ",").replace("B2,", ",")
    assert counts(bring(content)) == (2, 0, 1, 0)
    assert counts(bring(content.replace(",", ";").replace("6.8", "6,80").upper())) == (0, 0, 3, 0)
    later(days=200)
    assert counts(bring(content)) == (0, 0, 3, 0)
    assert Assessment.objects.count() == 2


def test_record_numbers_and_results_update_those_patients(bring):
    bring(LIST)
    job = bring("MRN;HbA1c (mmol/mol)\na1;53\nB2;\nZ9;120")
    assert counts(job) == (0, 1, 1, 1)
    assert (ada().glycaemia, ada().step, latest().answers["weight_kg"].inherited) == (
        "diabetes_range",
        "confirmation_due",
        True,
    )
    assert "No patient here has “Z9”" in problems(job)[0]
    assert job.rejects.get().urgency == "soon"


def test_a_merged_records_number_leads_to_the_one_that_it_joined(bring, nurse):
    bring(LIST + ADA.replace("A1", "A7"))
    assert Duplicate.objects.count() == 1
    merging.merge(keep=ada(), other=Patient.objects.get(record_number="A7"), by=nurse)
    assert counts(bring("record_number,hba1c_percent\nA7,5.9\nA1,5.9")) == (0, 1, 1, 0)
    assert ada().glycaemia == "prediabetes_range"


@pytest.mark.parametrize(
    ("row", "column"),
    [
        (ADA.replace("Ada", "Zed").replace("1961-04-03", ""), "name"),
        (ADA.replace("Ada Example", "Zoe Other"), "name"),
        (ADA.replace("04-03", "03-04"), "date_of_birth"),
        (ADA.replace("female", "male"), "sex"),
    ],
)
def test_a_row_about_someone_else_does_not_join_the_record_with_its_number(bring, row, column):
    bring(LIST)
    job = bring(f"{HEADER},hba1c_percent\n{row},9")
    assert problems(job)[0].startswith(f"{column}: ")
    assert ada().glycaemia == ""


def test_a_file_fills_gaps_in_a_record_and_overrules_nothing(bring):
    bring("id,age,sex,height_cm,weight_kg,phone\nA1,65,f,160,95,555 010 0123")
    assert ada().name == "Record A1"
    job = bring("id,Surname,First name,Mobile,E-mail\nA1,Example,Ada,555 010 0999,ada@example.org")
    assert (counts(job), job.other_details) == ((0, 1, 0, 0), 1)
    assert (ada().name, ada().phone, ada().email) == ("Ada Example", "555 010 0123", "ada@example.org")
    assert Patient.objects.matching("example").get() == ada()


def test_an_old_value_gives_no_advice_to_act_now_but_is_reviewed_and_learned_from(bring, ago):
    job = bring(f"{HEADER},Date,very_unwell,random_glucose_mg_dl,hba1c_percent\n{ADA},{ago(400)},yes,650,9")
    assert (job.alerts, ada().alert, ada().urgency, ada().top_rule, ada().glycaemia) == (
        0,
        None,
        "soon",
        "old_result",
        "",
    )
    assert (latest().brought["hba1c_percent"].at.date(), ada().found) == (ago(400), True)
    bring(f"record_number,hba1c_percent,hba1c_date\nA1,5.2,{ago(200)}")
    assert ada().urgency == "routine"


def test_a_current_urgent_value_raises_an_alert(bring):
    job = bring(f"{HEADER},BP\n{ADA},190/125\n{BEN},high")
    assert (job.alerts, ada().alert, latest().remind_at is not None) == (1, "today", True)
    assert "120/80" in problems(job)[0]


def test_a_repeated_test_is_never_taken_for_a_second_one(bring, later, ago):
    def monthly(weight, day=""):
        return bring(f"{HEADER},hba1c_percent,hba1c_date\n{ADA.replace(',95', f',{weight}')},6.8,{day}")

    monthly(95)
    later(days=30)
    assert "has the same from" in problems(monthly(96))[0]
    assert counts(monthly(96, ago(30))) == (0, 1, 0, 0)
    assert (set(latest().brought), ada().step) == ({"age_years", "weight_kg"}, Step.CONFIRMATION_DUE)
    monthly(96, ago(1))
    assert latest().result.outcome.findings.confirmation == "two_tests"


def test_a_normal_result_is_to_be_passed_on_only_where_a_step_was_open(bring):
    bring(f"{HEADER},hba1c_percent\n{BEN},5.1\n{ADA},")
    assert Patient.objects.get(record_number="B2").step == Step.CLOSED
    bring("record_number,hba1c_percent\nA1,5.1")
    assert ada().step == Step.RESULT_IN


@pytest.mark.parametrize(
    ("content", "question", "choices"),
    [
        (LIST.replace("weight_kg", "Weight"), "which unit", {"columns": {"Weight": "weight_kg"}}),
        (f"{HEADER},A1C\n{ADA},5.5", "blood results", {"columns": {"A1C": "hba1c_percent"}}),
        (f"{HEADER},Weight (kg)\n{ADA},80", "both hold", {"columns": {"Weight (kg)": ""}}),
        (f"{HEADER}\n{ADA.replace('1961-04-03', '03/04/1961')}", "03/04/1961", {"dates": "dmy"}),
        (f"{HEADER},hba1c_percent,Seen\n{ADA},5,2 May 2020", "hold dates", {"columns": {"Seen": "measured_on"}}),
        ("Nombre;Edad;Sexo;Talla;Peso\nAda;65;F;160;95", "name or the record", {
            "columns": {"Nombre": "name", "Edad": "age_years", "Sexo": "sex", "Talla": "height_cm", "Peso": "weight_kg"}
        }),
    ],
)  # fmt: skip
def test_what_is_unclear_is_asked_about_even_with_no_preview(bring, nurse, content, question, choices):
    job = bring(content)
    assert (job.in_preview, job.confirmed, question in job.questions[0]) == (True, False, True)
    assert not imports.confirm(job=job, by=nurse)
    assert not Patient.objects.exists()
    assert counts(bring(content, **choices))[0] > 0


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (ADA.replace("A1", "1.23457E+11") + ",,", "rounded"),
        (ADA.replace("A1,Ada Example", ",") + ",,", "name or a record number"),
        (ADA.replace("Ada", "A" * 120) + ",,", "longer than"),
        (f"{ADA},,2999-01-01", "future"),
        (f"{ADA},,1950-01-01", "before the date of birth"),
        (f"{ADA},,soon", "not a real date"),
        (f"{ADA},,,9\0", "stray separator"),
    ],
)
def test_a_bad_row_is_rejected_with_its_reason_and_the_rest_go_in(bring, row, problem):
    job = bring(f"{HEADER},phone,measured_on\n{row}\n{BEN},,")
    assert counts(job) == (1, 0, 0, 1)
    assert problem in problems(job)[0]


def test_a_phone_or_email_that_cannot_be_used_holds_up_no_result_and_is_noted_once(bring):
    content = f"{HEADER},phone,email,random_glucose_mg_dl\n{ADA},555 0100 ext 3,ada@,650"
    job = bring(content)
    assert (counts(job), job.other_details, ada().alert, ada().phone) == ((1, 0, 0, 0), 1, "emergency", "")
    assert counts(bring(content.replace(",", ";"))) == (0, 0, 1, 0)
    assert [entry.text.split("“")[1].split("”")[0] for entry in ada().entries.in_brief()] == ["555 0100 ext 3", "ada@"]
    assert (counts(bring(content.replace(" ext 3", ""))), ada().phone) == ((0, 1, 0, 0), "555 0100")


def test_a_column_called_active_is_not_taken_for_exercise_unasked(bring, nurse):
    bring(f"{HEADER},active\n{ADA},no")
    for heading in ("Active", "active"):
        assert "still registered" in bring(f"mrn,{heading}\nA1,Y").questions[0]
    assert latest().answers.choice("active") == "no"
    job = bring("mrn,Active,pulse_bpm\nA1,Y,high", columns={"Active": "active"})
    returned = b"".join(exports.rejected_rows(job=job, kind="csv", by=nurse))
    assert counts(bring(returned.replace(b",high", b",70"))) == (0, 1, 0, 0)
    assert latest().answers.choice("active") == "yes"


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_rejected_rows_mean_the_same_when_they_come_back_alone(bring, nurse, ago, kind):
    content = (
        "Clinic list\nNo;Name;Born;Sex;Height (cm);Weight;Triglycerides (mg/dL);Phone\n"
        "B2;Ben;25/11/1990;M;180;70,5;;\nA1;=Ada;03/04/1961;F;16;95;1.200;+44 20 7946 0000"
    )
    said = {"No": "record_number", "Born": "date_of_birth", "Weight": "weight_kg"}
    job = bring(content, columns=said, measured_on=str(ago(9)))
    returned = b"".join(exports.rejected_rows(job=job, kind=kind, by=nurse))
    again = bring(returned, f"back.{kind}")
    assert (problems(again), again.headings) == (problems(job), job.headings)
    header, row = csv.reader(io.StringIO(b"".join(exports.rejected_rows(job=again, kind="csv", by=nurse)).decode()))
    assert (row[1][:23], row[4]) == ("Height (cm): 16 is too ", "'=Ada")
    row[header.index("Height (cm)")] = "160"
    csv.writer(fixed := io.StringIO()).writerows([header, row])
    assert counts(bring(fixed.getvalue())) == (1, 0, 0, 0)
    fats = latest().answers["triglycerides_mg_dl"]
    assert (ada().name, ada().phone, str(ada().date_of_birth)) == ("=Ada", "+44 20 7946 0000", "1961-04-03")
    assert (fats.amount, fats.at.date()) == (1200, ago(9))


def test_correcting_one_imported_value_leaves_the_dates_of_the_others(bring, ago, nurse):
    bring(f"{HEADER},Date,very_unwell,hba1c_percent,hba1c_date\n{ADA},{ago(400)},yes,59,{ago(5)}".replace("59", "5.9"))
    blank = CorrectionForm(None, original := latest())
    form = CorrectionForm(blank.as_entered | {"weight": "85", "key": "k"} | blank.initial, original)
    assert form.is_valid()
    corrections.correct(assessment=original, entered=form.corrected(), by=nurse)
    assert {name: value.at for name, value in latest().brought.items()} == {
        n: v.at for n, v in original.brought.items()
    }
    assert (ada().alert, ada().glycaemia, latest().answers.number("weight_kg")) == (None, "prediabetes_range", 85)


def test_imports_find_those_who_filled_in_the_form_themselves(bring, person):
    earlier = person(WELL, "José García")
    bring(f"{HEADER}\nJ1,jose garcia lopez,{earlier.date_of_birth},female,165,58\n{ADA}")
    assert Duplicate.objects.get().earlier == earlier


def test_a_change_made_while_a_batch_is_worked_out_is_not_overwritten(bring, nurse, monkeypatch):
    bring(LIST)
    storing, interruptions = batches.Batch.storing, [lambda: follow_up.assign(patient=ada(), to=nurse, by=nurse)]

    def interrupted(batch):
        interruptions and interruptions.pop()()
        return storing(batch)

    monkeypatch.setattr(batches.Batch, "storing", interrupted)
    assert counts(bring("record_number,hba1c_percent\nA1,6.9\nB2,5")) == (0, 2, 0, 0)
    assert (ada().assignee, ada().glycaemia, ada().assessments.count()) == (nurse, "diabetes_range", 2)


def test_it_carries_on_after_each_death_of_its_worker_and_stops_when_cancelled(bring, monkeypatch, later, work, nurse):
    take = importing._take

    def take_one_batch(*batch):
        take(*batch)
        raise KeyboardInterrupt

    monkeypatch.setattr(importing, "BATCH", 2)
    monkeypatch.setattr(importing, "_take", take_one_batch)
    with pytest.raises(KeyboardInterrupt):
        bring(
            HEADER
            + "".join(f"\n{ADA.replace('A1', f'N{n}').replace('160', '160' if n % 4 else '1')}" for n in range(12))
        )
    for _ in range(3):
        later(minutes=1)
        training.reclaim()
        with pytest.raises(KeyboardInterrupt):
            work()
    imports.cancel(job=(job := nurse.clinics.get().imports.get()), by=nurse)
    assert (job.status, counts(job), Assessment.objects.count(), job.rejects.count()) == (
        "cancelled",
        (6, 0, 0, 2),
        6,
        2,
    )


def test_nothing_of_a_file_outlasts_its_time(bring, later):
    bad = LIST.replace("160", "1")
    waiting, done = bring(bad, confirmed=False), bring(bad)
    later(days=2)
    training.reclaim()
    waiting.refresh_from_db()
    assert (waiting.status, ImportPart.objects.count(), RejectedRow.objects.get().job) == ("cancelled", 0, done)
    assert "Ada" not in str(waiting.columns)
    later(days=6)
    training.reclaim()
    assert not RejectedRow.objects.exists()


@pytest.mark.parametrize(
    ("content", "reason"), [(HEADER, "no rows"), (LIST, "more than 1 rows"), ("hello", "no header")]
)
def test_a_file_that_cannot_be_used_fails_with_the_reason_and_is_deleted(bring, monkeypatch, content, reason):
    monkeypatch.setattr(table, "MOST_ROWS", 1)
    job = bring(content)
    assert (job.status, reason in job.error, ImportPart.objects.count()) == ("failed", True, 0)


def test_only_a_large_import_renews_the_planners_statistics(bring, monkeypatch):
    renewed, renew = [], importing.renew_statistics
    monkeypatch.setattr(importing, "renew_statistics", lambda *tables: renewed.append(renew(*tables)))
    monkeypatch.setattr(importing, "MANY", 2)
    bring(f"{HEADER}\n{ADA}")
    bring(LIST, confirmed=False)
    assert not renewed
    bring(LIST)
    assert len(renewed) == 1
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT reltuples FROM pg_class WHERE oid = 'predictor_patient'::regclass")
            assert cursor.fetchone() == (2,)


def test_a_batch_takes_as_many_queries_as_one_row(bring):
    def queries(numbers):
        made = []
        with connection.execute_wrapper(lambda execute, *query: made.append(1) or execute(*query)):
            bring(HEADER + "".join(f"\nN{n},Name {n},1961-04-03,female,160,95" for n in numbers))
        return len(made)

    bring(LIST)
    assert queries(range(1)) == queries(range(1, 200))
