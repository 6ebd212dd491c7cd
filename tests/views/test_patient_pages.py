import re
from datetime import date, timedelta

import pytest
from django.test import Client
from django.utils import timezone

from predictor.actions import links
from predictor.models import Assessment, Patient, ResultLink
from tests.people import AT_RISK, WELL, phone_form

BORN = {"born_day": "3", "born_month": "4", "born_year": phone_form()["born_year"]}


@pytest.fixture
def send(client, clinic):
    return lambda **changes: client.post(clinic.form_path, phone_form(**changes), follow=True)


def asked(response):
    return {question.name for step in response.context["form"].steps for question in step.questions}


def test_very_unwell_is_asked_first_and_a_yes_sends_for_help_before_anything_is_stored(client, clinic):
    assert "Deep, fast breathing" in client.get(clinic.form_path).text
    page = client.post(clinic.form_path, {"step": "unwell", "very_unwell": "yes"}).text
    assert "Get emergency help now" in page
    assert 'href="tel:911"' in page
    assert not Patient.objects.exists()


@pytest.mark.parametrize(
    ("who", "not_asked", "still_asked"),
    [
        ({"sex": "male"}, {"pregnant", "gestational_diabetes"}, {"family_diabetes"}),
        ({"born_year": "1950"}, {"pregnant"}, {"gestational_diabetes"}),
        ({"pregnant": "yes"}, {"waist", "smoking", "family_diabetes"}, {"unintended_weight_loss"}),
        ({"known_diabetes": "yes"}, {"prediabetes_history", "waist"}, {"general_health"}),
        ({"born_year": str(date.today().year - 12)}, {"smoking", "ethnicity"}, {"thirst_or_frequent_urination"}),
    ],
)
def test_questions_that_do_not_apply_are_not_asked(send, who, not_asked, still_asked):
    questions = asked(send(go="check", **who))
    assert not questions & not_asked
    assert questions >= still_asked


def test_an_answer_that_no_longer_applies_is_not_stored(send):
    send(sex="male", pregnant="yes")
    assert Assessment.objects.get().answers.path == "screening"


def test_a_change_that_brings_a_new_question_asks_it_before_sending(send):
    response = send(seen=phone_form()["seen"].replace("pregnant", ""))
    assert response.context["step"].key == "situation"
    assert not Assessment.objects.exists()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"consent": ""}, "Tick the box"),
        ({"very_unwell": ""}, "Choose Yes or No"),
        ({"height": "1.7"}, "1.7 is too low for cm"),
        ({"weight": "7000"}, "7000 is too high for kg"),
        ({"weight": "1,200"}, "could be 1.2 or 1200"),
        ({"born_year": str(date.today().year + 1)}, "is in the future"),
        ({"born_day": "31", "born_month": "2"}, "Enter a real date"),
        ({"name": "a\x00b"}, "Null characters"),
    ],
)
def test_a_mistake_is_refused_with_everything_else_still_filled_in(send, mistake, message):
    page = send(waist="91", **mistake).text
    assert message in page
    assert 'name="waist" value="91"' in page
    assert not Patient.objects.exists()


def test_a_refused_page_still_shows_urgent_advice(send):
    assert "within a week" in send(height="1.7", unintended_weight_loss="yes").text


def test_an_unusual_weight_is_asked_about_once_and_again_if_it_changes(send):
    query = next(q.query for q in send(weight="190").context["step"].questions if q.name == "weight")
    assert "Are both right?" in send(weight="200", weight_sure=query).text
    send(weight="190", weight_sure=query)
    assert Assessment.objects.get().answers.number("weight_kg") == 190


def test_each_measurement_has_its_own_unit_and_is_kept_as_typed(send):
    send(height="5", height_unit="ft_in", weight="72,5", waist="33", waist_unit="in")
    stored = Assessment.objects.get().answers
    assert [stored[name].typed for name in ("height_cm", "weight_kg", "waist_cm")] == ["5 ft 0 in", "72,5", "33"]
    assert (stored.number("height_cm"), stored.number("weight_kg")) == (152.4, 72.5)


def test_sending_twice_makes_one_assessment_even_if_the_first_answer_was_lost(clinic):
    form = phone_form()
    pages = [Client().post(clinic.form_path, form, follow=True).text for _ in range(2)]
    assert Assessment.objects.count() == 1
    assert "Ada Example" in pages[1]


def test_the_same_name_makes_a_new_patient_with_their_consent(send):
    send()
    send()
    assert Patient.objects.count() == 2
    assert "I agree that Hill Clinic" in Assessment.objects.first().consent


def test_nobody_is_reassured_before_the_model_has_spoken(send, score, client):
    waiting = send(born_year="2000", weight="55")
    assert "No sign of diabetes" not in waiting.text
    assert "on its way" in waiting.text
    score()
    assert "No sign of diabetes" in client.get(waiting.request["PATH_INFO"]).text


def test_a_low_chance_does_not_soften_a_symptom(send, score, client):
    path = send(born_year="2000", weight="55", unintended_weight_loss="yes").request["PATH_INFO"]
    score()
    page = client.get(path).text
    assert "does not count symptoms" in page
    assert "That is a low chance" not in page


def test_after_finish_neither_the_result_nor_a_replayed_page_shows_the_person(client, clinic):
    form = phone_form()
    path = client.post(clinic.form_path, form).url
    client.post(f"{path}finish/")
    assert "Ada Example" not in client.get(path).text
    assert "Ada Example" not in client.post(clinic.form_path, form | {"go": "check"}, follow=True).text


def test_after_half_an_hour_the_result_asks_for_the_date_of_birth(send, client):
    path = send().request["PATH_INFO"]
    ResultLink.objects.update(open_until=timezone.now() - timedelta(seconds=1))
    assert "Ada Example" not in client.get(path).text
    assert "Ada Example" in client.post(path, BORN, follow=True).text


@pytest.mark.parametrize("ending", ["wrong tries", "expiry", "revoking"])
def test_a_result_link_can_be_ended(send, nurse, ending):
    path, stranger = send().request["PATH_INFO"], Client()
    if ending == "wrong tries":
        for day in range(10, 15):
            stranger.post(path, BORN | {"born_day": day})
    elif ending == "expiry":
        ResultLink.objects.update(expires_at=timezone.now())
    else:
        links.revoke(assessment=Assessment.objects.get(), by=nurse)
    assert stranger.post(path, BORN).status_code == 410


@pytest.mark.parametrize(
    ("typed", "shown", "hidden"),
    [
        (AT_RISK, "people with answers like yours", "provisional"),
        (AT_RISK | {"hba1c_percent": "7.1"}, "you will need a second", "in 100"),
        (AT_RISK | {"hba1c_percent": "5.1"}, "again in three years", "in 100"),
        (WELL | {"known_diabetes": "yes", "hba1c_percent": "11"}, "closest care", "in 100"),
        (WELL | {"known_diabetes": "yes", "random_glucose_mg_dl": "320"}, "Do not wait for our call", "closest care"),
        (WELL | {"hba1c_percent": "6", "random_glucose_mg_dl": "350"}, "does not rule out", "prediabetes"),
        (WELL | {"fasting_glucose_mg_dl": "45"}, "Get emergency help now", "three years"),
        (WELL | {"pregnant": "yes"}, "its own diabetes test", "in 100"),
        (WELL | {"age_years": "12"}, "made for adults", "in 100"),
    ],
)
def test_each_person_is_told_what_concerns_them(assess, score, client, typed, shown, hidden):
    link = links.create(assessment=assess(typed, name="<b>Ada</b>"), by=None, browser_key="key")
    score()
    client.cookies["result"] = "key"
    page = client.get(link.path).text
    assert shown in page
    assert hidden not in page
    assert "&lt;b&gt;Ada" in page


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ["weigh about 5\xa0kg less", "weigh about 10\xa0kg less", "exercise in a usual week"]),
        (
            {"weight": "220", "weight_unit": "lb", "active": "yes"},
            ["weigh about 11\xa0lb less", "weigh about 22\xa0lb less"],
        ),
        ({"weight": "67"}, ["exercise in a usual week"]),
        ({"weight": "67", "active": "unknown"}, []),
        ({"unintended_weight_loss": "yes"}, []),
        ({"very_unwell": "yes"}, []),
        ({"known_diabetes": "yes"}, []),
    ],
)
def test_comparisons_go_only_to_those_whom_they_suit(send, client, score, changes, expected):
    address = send(**{"weight": "100", "active": "no", "family_diabetes": "yes"} | changes).redirect_chain[-1][0]
    score()
    page = client.get(address).text
    assert re.findall(r"People who ([^<]+)", page) == expected
    assert ("a comparison, not a promise" in page) == bool(expected)
