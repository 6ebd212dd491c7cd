from collections.abc import Iterable

from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.db.models import F
from django.urls import reverse
from knox.models import AuthToken

from predictor.models import Clinic, Patient, User

from . import credentials
from .audit import audit


@transaction.atomic
def add_clinic(*, clinic: Clinic, by: User | None) -> Clinic:
    """Whoever adds a clinic works in it."""
    clinic.save()
    if by:
        by.clinics.add(clinic)
    audit(by, "added a clinic", clinic)
    return clinic


@transaction.atomic
def change_clinic(*, clinic: Clinic, by: User) -> None:
    clinic.save()
    audit(by, "changed a clinic", clinic)


def mail_works(*, clinic: Clinic) -> None:
    Clinic.objects.filter(pk=clinic.pk).update(mail_failed=False)


@transaction.atomic
def add_staff(*, user: User, clinics: Iterable[Clinic], by: User | None) -> User:
    user.save()
    user.clinics.set(clinics)
    audit(by, "added a member of staff", user)
    return user


@transaction.atomic
def change_staff(*, user: User, clinics: Iterable[Clinic], by: User) -> None:
    """Their patients in a clinic that they leave go back to nobody."""
    user.save()
    user.clinics.set(clinics)
    left = Patient.objects.filter(assignee=user).exclude(clinic__in=user.clinics.values("pk"))
    left.update(assignee=None, revision=F("revision") + 1)
    audit(by, "changed a member of staff", user)


@transaction.atomic
def remove_staff(*, user: User, by: User) -> None:
    """The account stays, because records name it, but its password, second factor, sessions and tokens end."""
    user.is_active = user.is_administrator = False
    user.set_unusable_password()
    change_staff(user=user, clinics=[], by=by)
    revoke_tokens(user=user)
    user.authenticator_set.all().delete()
    audit(by, "removed a member of staff", user)


@transaction.atomic
def invite(*, user: User, by: User) -> str:
    """The path of a link at which they choose a password. Any password, link or token that they had stops working."""
    user.is_active = True
    user.set_unusable_password()
    user.save()
    _end_any_tokens(user, by)
    audit(by, "invited a member of staff", user)
    return reverse("join", args=[user.pk, default_token_generator.make_token(user)])


@transaction.atomic
def set_up(*, administrator: User, clinic: Clinic) -> None:
    administrator.is_administrator = True
    add_staff(user=administrator, clinics=[add_clinic(clinic=clinic, by=None)], by=None)


@transaction.atomic
def set_password(*, user: User, password: str, keep_tokens: bool = False) -> None:
    """A reset. Their sessions and tokens end, since whoever had the old password may hold either.

    Their second factor stays.
    """
    user.set_password(password)
    user.save()
    if not keep_tokens:
        _end_any_tokens(user, None)
    credentials.report(user=user, change="set a password", by=None)


def _end_any_tokens(user: User, by: User | None) -> None:
    if AuthToken.objects.filter(user=user).exists():
        revoke_tokens(user=user, by=by)


@transaction.atomic
def issue_token(*, user: User, by: User | None = None) -> str:
    """Only its hash is stored, and its first characters."""
    audit(by, "issued an API token", user)
    return str(AuthToken.objects.create(user)[1])


@transaction.atomic
def revoke_tokens(*, user: User, starting: str = "", by: User | None = None) -> int:
    audit(by, "revoked API tokens", user)
    return int(AuthToken.objects.filter(user=user, token_key__startswith=starting).delete()[0])
