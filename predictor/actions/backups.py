"""What a backup and a restore write: their audit rows, and what fits restored rows to this installation."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet, InvalidToken
from django.db import connection, transaction
from django.db.models import Model

from diabetesapp import sealing
from predictor.models import AuditEntry, Patient
from predictor.models.audit import Kind, kind_of

from .erasure import ERASED, drop_every_upload, erase

MADE, RESTORED = "made a backup", "restored a backup"
SEALED = ("secret", "seed", "migrated_codes")  # in an authenticator's data


def record(action: str, backup_id: UUID, table: type[Model] = AuditEntry) -> None:
    """A database that is not up to date needs the audit's `table` as its migrations left it."""
    row = {"action": action, "kind": kind_of(action), "subject_type": "Backup", "subject_id": backup_id}
    columns = {field.name for field in table._meta.fields}
    table._default_manager.create(**{name: value for name, value in row.items() if name in columns})


def erasures() -> list[dict[str, Any]]:
    """Their audit rows, by columns that every version has."""
    if AuditEntry._meta.db_table not in connection.introspection.table_names():
        return []
    rows = AuditEntry.objects.filter(action=ERASED).order_by("pk")
    return [dict(row) for row in rows.values("at", "user_id", "action", "subject_type", "subject_id")]


def erase_again(known: list[dict[str, Any]]) -> tuple[int, int]:
    """In a restore's scratch copy. Of those erased since the backup, counts who had a record in it, and who not.

    The audit rows are carried over too, so that a later restore still knows of them. An erasure that the backup records
    is not repeated, since an import may have given that ID out again.
    """
    recorded = {(row["subject_id"], row["at"]) for row in erasures()}
    since = [row for row in known if (row["subject_id"], row["at"]) not in recorded]
    erased = {row["subject_id"] for row in since}
    with transaction.atomic():
        AuditEntry.objects.bulk_create(
            AuditEntry(**row, kind=Kind.ERASED, patient_id=row["subject_id"]) for row in since
        )
        for patient in (back := list(Patient.objects.filter(pk__in=erased))):
            erase(patient=patient, by=None)
        if len(back) < len(erased):
            drop_every_upload()
        # An erasure ends by deleting the home's safety copies. Those that held these people went the first time.
        connection.run_on_commit.clear()
    if erased:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")  # so that no page keeps their bytes
    return len(back), len(erased) - len(back)


@transaction.atomic
def reseal_second_factors(old_key: str) -> None:
    """With this installation's key. One that the old key never opened stays as it is."""
    if old_key.encode() == sealing.key(sealing.SECOND_FACTORS):
        return

    def resealed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(resealed, value))
        with suppress(InvalidToken):
            return sealing.seal(Fernet(old_key).decrypt(value).decode(), sealing.SECOND_FACTORS)
        return value

    for factor in Authenticator.objects.all():
        factor.data |= {name: resealed(factor.data[name]) for name in SEALED if factor.data.get(name)}
        factor.save(update_fields=["data"])
