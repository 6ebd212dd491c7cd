import pytest

from predictor.actions import public_forms
from predictor.actions.assessments import Request
from predictor.models import Allowance, Assessment, Clinic, Patient
from tests.pages import hidden_inputs
from tests.people import answers, phone_form


@pytest.fixture
def send(client, clinic, settings):
    settings.FORMS_PER_ADDRESS = 2

    def send(form=None, address="192.0.2.1", to=clinic, **changes):
        return client.post(to.form_path, form or phone_form(**changes), REMOTE_ADDR=address)

    return send


def test_past_the_limit_the_answers_come_back_and_can_be_sent_ten_minutes_later(send, later):
    assert [send().status_code for _ in range(2)] == [302, 302]
    refused = send(waist="91", unintended_weight_loss="yes")
    assert (refused.status_code, refused["Retry-After"], Patient.objects.count()) == (429, "600", 2)
    assert all(words in refused.text for words in ("have not been saved", "Too many forms", "Call the clinic to book"))
    again = hidden_inputs(refused.text) | {"go": "send"}
    later(minutes=9)
    assert send(again).status_code == 429
    later(minutes=1)
    assert [send(form).status_code for form in (again, None, None)] == [302, 302, 429]
    assert [stored.answers.number("waist_cm") for stored in Assessment.objects.order_by("created_at")][2] == 91


def test_only_stored_forms_count(send, clinic):
    form = phone_form()
    assert [send(form).status_code for _ in range(3)] == [302] * 3
    assert [send(height="1.7").status_code, send(go="back").status_code] == [200, 200]
    at_once = Request(Assessment.Source.PHONE, form["key"])  # it has got past the view's check for a repeat
    for _ in range(2):
        repeat = public_forms.submit_within_limit(
            patient=Patient(clinic=clinic, name="Ada"), answers=answers(), request=at_once, address="192.0.2.1"
        )
        assert repeat == Assessment.objects.get()
    assert [send().status_code, send().status_code, send(form).status_code] == [302, 429, 302]


def test_a_form_that_loses_the_last_place_to_another_is_not_stored(send, monkeypatch):
    monkeypatch.setattr(Allowance, "is_used_up", lambda *_, **__: False)  # as when both look before either takes it
    assert [send().status_code for _ in range(3)] == [302, 302, 429]
    assert (Patient.objects.count(), Assessment.objects.count()) == (2, 2)


def test_a_flood_of_ordinary_forms_blocks_no_urgent_one(send):
    assert [send().status_code for _ in range(3)] == [302, 302, 429]
    pages = [send(very_unwell="yes") for _ in range(3)]
    assert [page.status_code for page in pages] == [302, 302, 429]
    assert all(words in pages[2].text for words in ("Call for an ambulance", 'href="tel:911"', "has not been told"))


@pytest.mark.parametrize(
    ("flooding", "next_one", "status"),
    [
        ("192.0.2.1", "192.0.2.2", 302),
        ("2001:db8:0:1::1", "2001:db8:0:1:ffff::2", 429),
        ("2001:db8:0:1::1", "2001:db8:0:2::1", 302),
        ("::ffff:192.0.2.1", "192.0.2.1", 429),
        ("::ffff:192.0.2.1", "::ffff:192.0.2.2", 302),
        ("unknown", "", 429),
    ],
)
def test_each_network_has_its_own_allowance(send, flooding, next_one, status):
    send(address=flooding)
    send(address=flooding)
    assert send(address=next_one).status_code == status


def test_a_header_does_not_lift_the_limit_but_another_clinic_has_its_own(send, client, clinic):
    send()
    send()
    claiming = {"X-Forwarded-For": "192.0.2.9"}
    assert client.post(clinic.form_path, phone_form(), headers=claiming, REMOTE_ADDR="192.0.2.1").status_code == 429
    assert send(to=Clinic.objects.create(name="Vale", time_zone="UTC", emergency_number="112")).status_code == 302


def test_no_address_is_stored(send):
    send()
    assert "192.0.2" not in Allowance.objects.get().key
