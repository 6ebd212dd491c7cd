from collections.abc import Iterable

from django.db import transaction
from knox.models import AuthToken

from predictor.models import Clinic, User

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


@transaction.atomic
def add_staff(*, user: User, clinics: Iterable[Clinic], by: User | None) -> User:
    user.save()
    user.clinics.set(clinics)
    audit(by, "added a member of staff", user)
    return user


@transaction.atomic
def set_up(*, administrator: User, clinic: Clinic) -> None:
    administrator.is_administrator = True
    add_staff(user=administrator, clinics=[add_clinic(clinic=clinic, by=None)], by=None)


@transaction.atomic
def set_password(*, user: User, password: str) -> None:
    user.set_password(password)
    user.save()
    audit(None, "set a password", user)


@transaction.atomic
def issue_token(*, user: User) -> str:
    """Only its hash is stored."""
    audit(None, "issued an API token", user)
    return str(AuthToken.objects.create(user)[1])


@transaction.atomic
def revoke_tokens(*, user: User) -> int:
    audit(None, "revoked API tokens", user)
    return int(AuthToken.objects.filter(user=user).delete()[0])
