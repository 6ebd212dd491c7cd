import csv
import io

import pytest
from django.test import Client
from django.urls import reverse

from predictor.actions import personal_links
from predictor.models import Patient, PersonalLink
from tests.people import AT_RISK, WELL, phone_form


@pytest.fixture
def link(person, nurse):
    return next(personal_links.links_for(people=[person(AT_RISK, phone="555 0123").pk], by=nurse))


def born(link):
    return {"born_day": "1", "born_month": "1", "born_year": link.patient.date_of_birth.year}


def answers(client, link):
    """The last page of a personal form, once the date of birth has been given."""
    hidden = client.post(link.path, born(link)).context["form"].hidden
    return phone_form(key=hidden["key"], sex="male", weight="99", name="Not Asked") | {"pass": hidden["pass"]}


def test_a_personal_link_shows_and_fills_in_nothing_and_adds_to_the_record_once(client, link):
    form = answers(client, link)
    empty = {name: form[name] for name in ("key", "pass", "very_unwell", "consent")} | {"go": "you"}
    pages = [client.get(link.path).text, client.post(link.path, empty).text]
    assert not any(secret in page for page in pages for secret in ("Ada", "0123", '"104"', "Full name"))
    for _ in range(2):
        assert "Ada Example" in client.post(link.path, form, follow=True).text
    patient = Patient.objects.get()
    assert (patient.name, [one.answers.number("weight_kg") for one in patient.standing()]) == ("Ada Example", [104, 99])
    assert Client().post(link.path, born(link)).status_code == 410


def test_a_personal_form_cannot_be_sent_without_the_date_of_birth(client, link):
    assert "date of birth" in client.post(link.path, phone_form(sex="male") | {"pass": "guess"}).text
    for _ in range(4):
        client.post(link.path, born(link) | {"born_day": "2"})
    assert client.post(link.path, born(link)).status_code == 410
    assert link.patient.assessments.count() == 1


def test_a_personal_form_left_overnight_can_be_sent_but_not_once_revoked(later, client, link, nurse, person):
    other = next(personal_links.links_for(people=[person(AT_RISK).pk], by=nurse))
    forms = answers(client, link), answers(client, other)
    personal_links.revoke(patient=other.patient, by=nurse)
    later(hours=14)
    assert [client.post(one.path, form).status_code for one, form in zip((link, other), forms, strict=True)] == [
        302,
        410,
    ]


def test_opting_out_takes_a_press_outlives_the_link_and_leaves_follow_up_open(later, client, link, as_nurse):
    later(days=60)
    client.get(f"{link.path}stop/")
    assert not Patient.objects.get().opted_out
    assert "Messages have stopped" in client.post(f"{link.path}stop/").text
    assert "no texts or emails" in as_nurse.post(reverse("invite_one", args=[link.patient_id]), follow=True).text
    listed = as_nurse.get("/").text
    assert (PersonalLink.objects.count(), "sms:" in listed, "tel:5550123" in listed) == (1, False, True)


def test_the_file_for_a_texting_service_follows_the_filter_and_keeps_names_as_text(as_nurse, person):
    person(AT_RISK, '=HYPERLINK("x"), José', phone="+44 7700 900123", language="es")
    person(AT_RISK, "Opted out", phone="555 0101", opted_out=True)
    person(AT_RISK, "No birth date", phone="555 0102", date_of_birth=None)
    person(AT_RISK, "No phone")
    person(WELL, "Low", phone="555 0103")

    def download():
        content = b"".join(as_nurse.post(reverse("invite_list") + "?band=high", {"how": "file"}).streaming_content)
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))

    [row] = download()
    assert (row["phone"], row["name"][:2], row["message"][0]) == ("+447700900123", "'=", "'")
    assert f"{row['link']} Para no recibir mensajes: {row['link']}stop/" in row["message"]
    assert download() == [row]
    assert len(as_nurse.post(reverse("invite_list") + "?band=high", {"how": "page"}).context["invitations"]) == 2


def test_a_changed_phone_number_ends_the_link_that_went_to_the_old_one(as_nurse, link):
    details = born(link) | {"name": "Ada Example", "language": "en", "phone": "555 0999"}
    as_nurse.post(reverse("details", args=[link.patient_id]), details)
    assert Client().get(link.path).status_code == 410


def test_tablet_mode_signs_staff_out_and_closes_a_result_that_was_left_open(as_nurse, clinic, nurse):
    tablet = as_nurse
    tablet.post(reverse("start_tablet", args=[clinic.pk]))
    assert tablet.get("/").status_code == 302
    result = tablet.post(clinic.form_path, phone_form()).url
    assert "Ada Example" in tablet.get(result).text
    tablet.force_login(nurse)
    tablet.get(clinic.form_path)
    assert ("Ada Example" in tablet.get(result).text, tablet.get("/").status_code) == (False, 302)
