"""A patient's link to one result. Audit rows name the assessment, since the link's ID is its secret."""

import secrets
from datetime import date

from django.db import transaction
from django.utils import timezone

from predictor.models import Assessment, ResultLink, User

from .audit import audit


@transaction.atomic
def create(*, assessment: Assessment, by: User | None, browser_key: str = "") -> ResultLink:
    now = timezone.now()
    open_until = now + ResultLink.OPEN_FOR if browser_key else None
    audit(by, "made a result link", assessment)
    return assessment.links.create(expires_at=now + ResultLink.LIFE, browser_key=browser_key, open_until=open_until)


@transaction.atomic
def unlock(*, link: ResultLink, date_of_birth: date) -> bool:
    """Opens it under a new browser key if the date is right, and counts a wrong try if not."""
    link.refresh_from_db(from_queryset=ResultLink.objects.select_for_update())
    if not link.works:
        return False
    right = date_of_birth == link.assessment.patient.date_of_birth
    if right:
        link.browser_key, link.open_until = secrets.token_hex(16), timezone.now() + ResultLink.OPEN_FOR
    else:
        link.wrong_tries += 1
    link.save()
    audit(None, "opened a result link" if right else "gave a wrong date of birth", link.assessment)
    return right


@transaction.atomic
def close(*, link: ResultLink) -> None:
    ResultLink.objects.filter(pk=link.pk).update(open_until=None)
    audit(None, "finished with a result", link.assessment)


@transaction.atomic
def revoke(*, assessment: Assessment, by: User) -> None:
    assessment.links.update(revoked=True)
    audit(by, "revoked result links", assessment)
