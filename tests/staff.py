"""What a member of staff does to get in."""

import re
import time

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.test import Client
from django.urls import reverse

from predictor.models import AuditEntry
from tests.service import PASSWORD

NEW_PASSWORD = dict.fromkeys(["new_password1", "new_password2"], "quite another phrase")


def code(key, periods_ahead=0):
    """What an authenticator app shows."""
    return format_hotp_value(hotp_value(key, int(time.time()) // 30 + periods_ahead))


def key_on(page):
    return re.search(r'id="key">(\w+)<', page)[1]


def sign_in(username="nurse", password=PASSWORD, **request):
    """A new browser, after the password."""
    browser = Client(**request)
    browser.page = browser.post(reverse("account_login"), {"login": username, "password": password}, follow=True).text
    return browser


def is_in(browser):
    return browser.get(reverse("alerts"), headers={"HX-Request": "true"}).status_code == 200


def audited(user):
    entries = AuditEntry.objects.filter(subject_id=user.pk, subject_type="User")
    return [entry.action for entry in entries.order_by("pk")]
