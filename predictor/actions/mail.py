"""Emails to the duty clinician, to patients and to new staff. The rows say what is due, so nothing is lost."""

import logging
from collections import Counter
from datetime import timedelta
from smtplib import SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMessage
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext

from predictor.clinical.terms import Urgency
from predictor.models import Assessment, Clinic, Patient, PersonalLink

from .audit import audit

REMIND_AFTER = {Urgency.EMERGENCY: timedelta(minutes=15), Urgency.TODAY: timedelta(hours=1)}
RETRY_AFTER = timedelta(minutes=1)
LINKS_AT_A_TIME = 20  # so that a long list never stands in the way of an urgent result
logger = logging.getLogger(__name__)


def send(to: list[str], subject: str, body: str) -> None:
    """Raises OSError, of which smtplib's errors are a kind."""
    EmailMessage(" ".join(subject.split()), body, to=to).send()


def on_duty(clinic: Clinic) -> list[str]:
    """With no duty address, everyone who works there."""
    staff = clinic.staff.exclude(email="").values_list("email", flat=True)
    return [clinic.duty_email] if clinic.duty_email else list(staff)


def send_what_is_due() -> None:
    due = Assessment.objects.filter(remind_at__lte=timezone.now())
    for clinic in Clinic.objects.filter(pk__in=list(due.values_list("patient__clinic", flat=True))):
        _remind(clinic)
    queued = PersonalLink.objects.filter(email=PersonalLink.Email.QUEUED, email_after__lte=timezone.now())
    for link in queued.select_related("patient__clinic").order_by("email_after")[:LINKS_AT_A_TIME]:
        # Two workers may want the same row. The condition lets only one of them have it.
        if queued.filter(pk=link.pk).update(email_after=timezone.now() + RETRY_AFTER) and not _invite(link):
            break


def _remind(clinic: Clinic) -> None:
    """One email speaks of all the clinic's open alerts, and names nobody."""
    now = timezone.now()
    open_alerts = Assessment.objects.filter(remind_at__isnull=False, patient__clinic=clinic)
    if not open_alerts.filter(remind_at__lte=now).update(remind_at=now + RETRY_AFTER):
        return
    covered = list(open_alerts.values_list("pk", flat=True))
    waiting = Counter(patient.alert for patient in clinic.patients.alerted().only("alert_rank", "clinic"))
    if not waiting or not (to := on_duty(clinic)):
        return
    lines = [f"{urgency.capitalize()}: {waiting[urgency]}" for urgency in REMIND_AFTER if waiting[urgency]]
    where = settings.PUBLIC_URL + reverse("worklist") if settings.PUBLIC_URL else "Open the worklist."
    body = [f"Urgent results at {clinic} that nobody has acknowledged:", *lines, "", where, ""]
    body.append("This email comes again until someone acknowledges each of them.")
    worst = "Emergency" if waiting[Urgency.EMERGENCY] else "Urgent"
    try:
        send(to, f"{worst} result at {clinic}", "\n".join(body))
    except OSError as error:
        logger.error("An urgent result could not be emailed (%s). It will be tried again.", type(error).__name__)
        Clinic.objects.filter(pk=clinic.pk).update(mail_failed=True)
        return
    Clinic.objects.filter(pk=clinic.pk).update(mail_failed=False)
    for urgency, pause in REMIND_AFTER.items():
        sent = Assessment.objects.filter(pk__in=covered, alert_rank=urgency.rank, remind_at__isnull=False)
        sent.update(remind_at=now + pause)
    audit(None, "emailed the duty clinician", clinic)


def invitation(patient: Patient, address: str) -> tuple[str, str]:
    """A subject and a message, in the patient's language. Others may see them, so they do not speak of diabetes."""
    parts = {"name": patient.name, "clinic": patient.clinic.name, "link": address, "stop": f"{address}stop/"}
    with translation.override(patient.language):
        subject = gettext("A short health check from %(clinic)s") % parts
        message = gettext(
            "%(name)s, %(clinic)s invites you to a 3-minute health check: %(link)s To stop messages: %(stop)s"
        )
        return subject, message % parts


def _invite(link: PersonalLink) -> bool:
    """False if the mail server is in trouble."""
    patient, state = link.patient.current, ""
    if link.works and patient.email and not patient.opted_out and not patient.ended:
        try:
            send([patient.email], *invitation(patient, link.site + link.path))
            state = PersonalLink.Email.SENT
            audit(None, "emailed a personal link", patient)
        except SMTPRecipientsRefused, ValueError:
            state = PersonalLink.Email.REFUSED
        except OSError as error:
            logger.error("A personal link could not be emailed (%s). It will be tried again.", type(error).__name__)
            return False
    PersonalLink.objects.filter(pk=link.pk).update(email=state, email_after=None)
    return True
