from datetime import date

import pytest
import xlsxwriter

from predictor.exchange import sheets, table
from predictor.exchange.people import PeopleFile
from predictor.exchange.sheets import UnreadableFile
from tests.people import TODAY

CLEAN = "id,date_of_birth,sex,height_cm,weight_kg,active,general_health\n" + (
    "José,1961-04-03,male,171.5,80,yes,very_good\nZoë,1975-11-25,female,160,72.5,no,\n"
)
BODY = "sex,height_cm,weight_kg"


@pytest.fixture
def read(tmp_path):
    def read(content, name="people.csv", **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [
            (p.id, {k: v.standard or v.typed for k, v in p.checked.answers.items()}, list(map(str, p.checked.problems)))
            for p in PeopleFile(path, TODAY, **options)
        ]

    return read


def test_a_clean_file(read):
    values = {"age_years": 50, "sex": "female", "height_cm": 160, "weight_kg": 72.5, "active": "no"}
    assert read(CLEAN)[1] == ("Zoë", values, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_file_as_excel_saves_it_gives_the_same(read, encoding):
    saved = (
        "Screening, spring;;;\r\n\r\nID;Date of birth;Sex;Height (cm);Weight (kg);Active;General health;Notes\r\n"
        'José;03/04/1961;M;171,5;80;Y;Very good;"two\nlines"\r\n;;;;\r\nZoë;25/11/1975; F ;160;72,5;N\r\n'
    )
    assert read(saved.encode(encoding)) == read(CLEAN)


def test_a_workbook_gives_the_same(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "people.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet()
        sheet.write(0, 0, "Screening")
        sheet.write_row(2, 1, CLEAN.partition("\n")[0].split(","))
        sheet.write_row(3, 1, ["José", date(1961, 4, 3), "male", 171.5, 80, True, "very good"])
        sheet.write_row(4, 1, ["Zoë", date(1975, 11, 25), "female", 160, 72.5, False])
    assert read(None, "people.xlsx") == read(CLEAN)


@pytest.mark.parametrize("born", ["25 Nov 1975", "November 25, 1975", "11/25/75", "25.11.1975", "1975/11/25 00:00:00"])
def test_birth_dates_in_other_spellings(read, born):
    assert read(f'dob,{BODY}\n"{born}",f,160,70')[0][1]["age_years"] == 50


@pytest.mark.parametrize("born", ["1975", "Nov 1975", "25/11/15", "31/02/1975", "30461"])
def test_a_partial_or_impossible_birth_date_is_refused(read, born):
    assert read(f"dob,{BODY}\n{born},f,160,70")[0][2][0].startswith("date_of_birth: ")


def test_an_unclear_date_order_is_a_question_that_an_option_answers(read):
    content = f"dob,{BODY}\n03/12/1976,f,160,70"
    with pytest.raises(UnreadableFile, match="03/12/1976"):
        read(content)
    assert [read(content, date_order=order)[0][1]["age_years"] for order in ("dmy", "mdy")] == [49, 50]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        (b"\x89PNG\r\n\x1a\n\x00\x81\x8d\x00\xff\xd8\xd8", "not text|no header row"),
        ("age,sex,height_cm,Weight\n50,f,160,70", "weight_kg or weight_lb"),
        (f"age,{BODY},Glucose (mg/dL)\n50,f,160,70,99", "fasting_glucose_mg_dl"),
        (f"age,{BODY},Weight (kg)\n50,f,160,70,71", "Two columns hold weight_kg"),
        ("age,sex,height_cm,mass\n50,f,160,70", "no column for weight_kg.*mass"),
        (f'id,age,{BODY}\n"a,50,f,160,70\nb,50,f,160,70\n', "Line 2 opens a quotation"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, content, message):
    with pytest.raises(UnreadableFile, match=message):
        read(content)


def test_a_point_that_may_part_thousands_is_not_guessed_where_both_readings_are_possible(read):
    (row,) = read(f"age,{BODY},alt_u_l,ketones_mmol_l\n50,f,160,70,1.200,1.200")
    assert (row[1]["ketones_mmol_l"], len(row[2]), "could be 1.2 or 1200" in row[2][0]) == (1.2, 1, True)
    for weight, alt in (("70.5", 1.2), ("70,5", 1200)):
        assert read(f"age;sex;height_cm;weight_kg;alt_u_l\n50;f;160;{weight};1.200")[0][1]["alt_u_l"] == alt


@pytest.mark.parametrize(("heading", "noted"), [("Active", True), ("active", False)])
def test_a_command_says_when_it_takes_a_doubtful_column_for_exercise(tmp_path, heading, noted):
    (path := tmp_path / "people.csv").write_text(f"age,{BODY},{heading}\n50,f,160,70,Y")
    assert ("read as exercise" in "".join(PeopleFile(path, TODAY).notes)) == noted


def test_a_row_with_a_stray_separator_is_not_misread(read):
    assert "stray separator" in read(f"age,{BODY}\n50,f,160,70,5")[0][2][0]


@pytest.mark.parametrize(("module", "limit"), [(table, "MOST_ROWS"), (sheets, "MOST_BYTES")])
def test_a_file_past_a_limit_is_refused(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(UnreadableFile, match="Split it"):
        read(CLEAN)


def test_a_workbook_with_people_on_two_sheets_is_refused(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "people.xlsx") as book:
        for month in ("Jan", "Feb"):
            book.add_worksheet(month).write_row(0, 0, ["age", *BODY.split(",")])
    with pytest.raises(UnreadableFile, match="Jan, Feb"):
        read(None, "people.xlsx")


def test_an_unknown_column_of_blood_results_is_asked_about_but_their_date_is_not(read):
    with pytest.raises(UnreadableFile, match="A1C"):
        read(f"age,{BODY},A1C\n50,f,160,70,12")
    assert read(f"age,{BODY},A1C date\n50,f,160,70,2026-01-01")[0][2] == []


@pytest.mark.parametrize(
    "second", [f"age,{BODY.replace('kg', 'lb')}\n50,f,160,128", f"age,{BODY},waist_cm\n50,f,160,70,80"]
)
def test_a_second_table_with_other_columns_is_refused(read, second):
    with pytest.raises(UnreadableFile, match="Row 4 starts a second table"):
        read(f"age,{BODY}\n50,f,160,70\n\n{second}")


def test_a_header_that_is_repeated_or_merged_over_two_rows_gives_the_same(read):
    header, *rows = CLEAN.splitlines()
    assert read("\n".join([header, rows[0], header.upper(), rows[1]])) == read(CLEAN)
    assert read("\n".join([",,,,,,general_health", header.removesuffix("general_health"), *rows])) == read(CLEAN)


def test_an_hba1c_formatted_as_a_percentage_is_read_as_one(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "people.xlsx") as book:
        (sheet := book.add_worksheet()).write_row(0, 0, ["age", *BODY.split(","), "HbA1c (%)"])
        sheet.write_row(1, 0, [50, "f", 160, 70, 0.065])
    assert read(None, "people.xlsx")[0][1]["hba1c_percent"] == 6.5


def test_dates_that_have_lost_their_format_and_choices_typed_loosely_give_the_same(read):
    loose = CLEAN.replace("1961-04-03", "22374").replace("1975-11-25", "27723").replace(",male", ",Ｍａｌｅ.")
    assert read(loose) == read(CLEAN)
