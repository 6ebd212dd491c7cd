from email import message_from_bytes

import pytest
from aiosmtpd.controller import Controller

from predictor.actions import follow_up, mail, personal_links
from predictor.models import Clinic, PersonalLink, User
from tests.people import AT_RISK, WELL
from tests.service import free_port, wait_for

EMERGENCY = WELL | {"very_unwell": "yes"}


class Inbox(list):
    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return "550 No such person" if address.startswith("gone") else "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content))
        return "250 OK"


@pytest.fixture
def server():
    server = Controller(Inbox(), hostname="127.0.0.1", port=free_port())
    server.start()
    yield server
    server.stop()


@pytest.fixture
def sent(settings, server, clinic):
    """Does what the worker does, and gives all that has arrived."""
    settings.MAILERS = {"default": {"OPTIONS": {"host": server.hostname, "port": server.port}}}
    Clinic.objects.update(duty_email="duty@example.org")

    def sent():
        mail.send_what_is_due()
        return server.handler

    return sent


def test_an_urgent_result_is_emailed_with_no_name_and_again_until_it_is_acknowledged(person, sent, later, nurse):
    person(WELL | {"unintended_weight_loss": "yes"})
    assert sent() == []
    patient = person(EMERGENCY, phone="555 0123")
    [email] = sent()
    assert (email["To"], email["Subject"]) == ("duty@example.org", "Emergency result at Hill Clinic")
    assert not any(secret in email.as_string() for secret in ("Ada", "0123", "unwell", str(patient.pk)))
    for minutes, emails in ((14, 1), (2, 2), (16, 3)):
        later(minutes=minutes)
        assert len(sent()) == emails
    follow_up.acknowledge(patient=patient, seen=1, by=nurse)
    later(hours=2)
    assert len(sent()) == 3


def test_a_new_alert_does_not_wait_for_the_reminder_of_an_old_one(person, sent):
    person(WELL | {"systolic_mmhg": "190"})
    sent()
    person(EMERGENCY)
    assert "Emergency: 1\r\nToday: 1" in sent()[1].get_payload()


def test_with_no_duty_address_the_clinics_own_staff_are_told(person, sent):
    Clinic.objects.update(duty_email="")
    User.objects.update(email="nurse@example.org")
    User.objects.create(username="outsider", email="outsider@example.org")
    person(EMERGENCY)
    assert sent()[0]["To"] == "nurse@example.org"


def test_a_failed_email_is_shown_to_staff_and_tried_again(person, sent, later, as_nurse):
    Clinic.objects.update(duty_email="gone@example.org")
    person(EMERGENCY)
    assert sent() == []
    assert "could not be sent" in as_nurse.get("/").text
    Clinic.objects.update(duty_email="duty@example.org")
    later(seconds=61)
    assert len(sent()) == 1
    assert "could not be sent" not in as_nurse.get("/").text


def test_a_personal_link_is_emailed_once_in_the_patients_language_and_never_after_an_opt_out(person, sent, nurse):
    people = [person(AT_RISK, email=f"{name}@example.org", language="es") for name in ("gone", "ana", "stop")]
    for _ in range(2):
        list(personal_links.links_for(people=[one.pk for one in people], by=nurse, email_from_site="https://x.test"))
        personal_links.opt_out(patient=people[2], by=None)
        [email] = sent()
    link = people[1].personal_links.get()
    assert f"minutos: https://x.test{link.path} " in email.get_payload(decode=True).decode()
    assert [PersonalLink.objects.get(patient=one).email for one in people] == ["refused", "sent", ""]


def test_the_running_service_emails_the_duty_clinician(service, server):
    service.environment |= {"EMAIL_URL": f"smtp://127.0.0.1:{server.port}", "EMAIL_FROM": "check@example.org"}
    service.start("--port", service.port)
    service.add_clinic()
    service.assess(EMERGENCY)
    [email] = wait_for(lambda: server.handler)
    assert (email["From"], email["To"]) == ("check@example.org", "duty@example.org")
