"""A patient's link to one result. Audit rows name the assessment, since the link's ID is its secret."""

import secrets
from datetime import date

from django.db import transaction
from django.utils import timezone

from predictor.models import Assessment, Link, ResultLink, User

from .audit import audit


@transaction.atomic(savepoint=False)
def create(*, assessment: Assessment, by: User | None, browser_key: str = "") -> ResultLink:
    now = timezone.now()
    open_until = now + ResultLink.OPEN_FOR if browser_key else None
    audit(by, "made a result link", assessment)
    return assessment.links.create(expires_at=now + ResultLink.LIFE, browser_key=browser_key, open_until=open_until)


@transaction.atomic
def unlock(*, link: Link, date_of_birth: date) -> bool:
    """Counts a wrong try. A result link then opens under a new browser key."""
    link.refresh_from_db(from_queryset=type(link)._default_manager.select_for_update())
    if not link.works:
        return False
    right = link.opens_with(date_of_birth)
    if not right:
        link.wrong_tries += 1
    elif isinstance(link, ResultLink):
        link.browser_key, link.open_until = secrets.token_hex(16), timezone.now() + ResultLink.OPEN_FOR
    link.save()
    audit(None, "opened a link" if right else "gave a wrong date of birth", link.subject)
    return right


@transaction.atomic
def close(*, link: ResultLink) -> None:
    ResultLink.objects.filter(pk=link.pk).update(open_until=None)
    audit(None, "finished with a result", link.assessment)


@transaction.atomic
def revoke(*, assessment: Assessment, by: User) -> None:
    assessment.links.update(revoked=True)
    audit(by, "revoked result links", assessment)
