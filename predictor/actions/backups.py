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

from .erasure import ERASED, erase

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


def erase_again(known: list[dict[str, Any]]) -> int:
    """In a restore's scratch copy. Gives how many people were back.

    The audit rows are carried over too, so that a later restore still knows of them.
    """
    recorded, count = {(row["subject_id"], row["at"]) for row in erasures()}, 0
    with transaction.atomic():
        new = (row for row in known if (row["subject_id"], row["at"]) not in recorded)
        AuditEntry.objects.bulk_create(AuditEntry(**row, kind=Kind.ERASED, patient_id=row["subject_id"]) for row in new)
        for row in known:
            if patient := Patient.objects.filter(pk=row["subject_id"]).first():
                erase(patient=patient, by=None)
                count += 1
        # An erasure ends by deleting the home's safety copies. Those that held these people went the first time.
        connection.run_on_commit.clear()
    if count:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")  # so that no page keeps their bytes
    return count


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
