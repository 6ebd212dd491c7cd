import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from predictor.clinical.catalogue import SCREENING
from predictor.clinical.factors import WORDING
from predictor.clinical.validator import validate
from tests.people import TODAY, WELL, answers, checked


def problems(**changes):
    return {problem.column: problem.code for problem in checked(**changes).problems}


@pytest.mark.parametrize(
    ("typed", "amount"),
    [
        ("72,5", 72.5),
        ("72.5", 72.5),
        ("١١٠", 110),
        ("１１０", 110),
        ("٧٢٫٥", 72.5),
        (" 72 kg ", 72),
        ("72.500", 72.5),
        ("7,25E+01", 72.5),
    ],
)
def test_numbers_are_read_as_people_type_them(typed, amount):
    assert answers(weight_kg=typed).number("weight_kg") == amount


@pytest.mark.parametrize("typed", ["NaN", "inf", "1e", "7_2", "72 lb", "7,2,5", "72-75", ">72", "7²", "7 2"])
def test_what_is_not_plainly_a_number_is_refused(typed):
    assert problems(weight_kg=typed) == {"weight_kg": "not_a_number"}


@pytest.mark.parametrize(("typed", "mark", "amount"), [("1,200", ".", 1200), ("1,200", ",", 1.2), ("1.200", ",", 1200)])
def test_the_files_decimal_mark_settles_thousands(typed, mark, amount):
    assert validate(WELL | {"alt_u_l": typed}, today=TODAY, decimal_mark=mark).answers.number("alt_u_l") == amount


def test_without_a_decimal_mark_thousands_are_asked_about():
    assert checked(alt_u_l="1,200").problems[0].message().startswith("“1,200” could be 1.2 or 1200")


@pytest.mark.parametrize(("typed", "inches"), [("5", 60), ("5 7", 67), ("5'7\"", 67), ("5 ft 7.5 in", 67.5)])
def test_feet_and_inches(typed, inches):
    assert answers(height_cm="", height_ft_in=typed).number("height_cm") == pytest.approx(inches * 2.54)


@pytest.mark.parametrize("typed", ["5.7", "5 13", "5-7-1"])
def test_feet_with_a_decimal_or_too_many_inches_are_refused(typed):
    assert problems(height_cm="", height_ft_in=typed) == {"height_ft_in": "not_two_parts"}


def test_a_value_in_the_wrong_unit_suggests_the_right_one():
    message = checked(fasting_glucose_mg_dl="7.2").problems[0].message()
    assert message == "7.2 is too low for mg/dL. Did you mean mmol/L?"


@pytest.mark.parametrize("typed", ["", "don't know", "Unknown", "N/A"])
def test_dont_know_is_a_blank_and_never_no(typed):
    assert "family_diabetes" not in answers(family_diabetes=typed)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"sex": "male", "pregnant": "yes"}, {"pregnant": "female_only"}),
        ({"sex": "male", "gestational_diabetes": "Y"}, {"gestational_diabetes": "female_only"}),
        ({"height_cm": 240, "weight_kg": 40}, {"weight_kg": "impossible_bmi"}),
        ({"systolic_mmhg": 90, "diastolic_mmhg": 90}, {"diastolic_mmhg": "not_below_systolic"}),
        ({"age_years": "", "date_of_birth": "2026-06-16"}, {"date_of_birth": "future_date"}),
        ({"date_of_birth": "1950-01-01"}, {"age_years": "age_disagrees"}),
        ({"sex": "1"}, {"sex": "not_a_choice"}),
        ({"weigth_kg": 70}, {"weigth_kg": "unknown_field"}),
        ({"weight_lb": 128}, {}),
    ],
)
def test_contradictions(changes, expected):
    assert problems(**changes) == expected


def test_age_turns_on_the_birthday():
    assert answers(age_years="", date_of_birth="2008-06-15").path == "screening"
    assert answers(age_years="", date_of_birth="2008-06-16").path == "under_18"


def test_a_doubtful_glucose_is_asked_about_until_confirmed():
    typed = WELL | {"random_glucose_mg_dl": "25"}
    asked = validate(typed, today=TODAY)
    assert [query.code for query in asked.queries] == ["doubtful_unit"]
    assert asked.answers.doubtful
    confirmed = validate(typed, today=TODAY, confirmed=["random_glucose_mg_dl"])
    assert not confirmed.queries
    assert not confirmed.answers.doubtful


@given(st.dictionaries(st.sampled_from([*SCREENING.columns, "date_of_birth"]), st.text() | st.from_regex(r"[\d., ]+")))
def test_any_text_gives_problems_or_values_in_range(typed):
    result = validate(typed, today=TODAY)
    assert all(problem.message() for problem in result.problems)
    for name, value in result.answers.items():
        field = SCREENING.by_name[name]
        assert value.typed in field.choices or field.possible[0] <= round(value.standard, 6) <= field.possible[1]


def test_every_factor_in_the_catalogue_has_words():
    assert {field.factor for field in SCREENING.fields if field.factor} == set(WORDING)


def test_an_hba1c_in_percent_typed_as_mmol_mol_is_refused_and_not_called_normal():
    assert checked(hba1c_mmol_mol="9.5").problems[0].message() == "9.5 is too low for mmol/mol. Did you mean %?"
    assert problems(hba1c_percent="0.105") == {"hba1c_percent": "too_low"}


def test_a_stated_age_does_not_make_a_child_an_adult():
    assert answers(age_years=18, date_of_birth="2008-12-01").path == "under_18"


@given(st.integers(0, 20_000), st.sampled_from(".,"))
@example(850, ",")
def test_three_decimals_are_never_read_as_thousands_under_the_files_own_mark(thousandths, mark):
    typed = f"{thousandths / 1000:.3f}".replace(".", mark)
    found = validate(WELL | {"ketones_mmol_l": typed}, today=TODAY, decimal_mark=mark).answers
    assert found.number("ketones_mmol_l") == thousandths / 1000
