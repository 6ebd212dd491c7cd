from datetime import timedelta

from django.db import connection, models
from django.utils import timezone
from django.utils.crypto import salted_hmac

# One statement, so that two processes cannot both take the last one. It changes no row once all are used.
TAKE_ONE = """
INSERT INTO predictor_allowance AS held ("key", used, "until") VALUES (%(key)s, 1, %(until)s)
ON CONFLICT ("key") DO UPDATE SET
    used = CASE WHEN held."until" > %(now)s THEN held.used + 1 ELSE 1 END,
    "until" = CASE WHEN held."until" > %(now)s THEN held."until" ELSE excluded."until" END
WHERE held.used < %(most)s OR held."until" <= %(now)s
"""


class Allowance(models.Model):
    """How often one sender has done something lately. It is in the database so that every process counts together."""

    key = models.CharField(primary_key=True, max_length=64)  # a keyed hash, never an address
    used = models.PositiveIntegerField()
    until = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key

    @classmethod
    def take_one(cls, whose: str, *, most: int, within: timedelta) -> bool:
        """False once `most` have been taken. The period starts with the first."""
        now, stored = timezone.now(), connection.ops.adapt_datetimefield_value
        key = _key(whose)
        with connection.cursor() as cursor:
            cursor.execute(TAKE_ONE, {"key": key, "most": most, "now": stored(now), "until": stored(now + within)})
            return cursor.rowcount == 1

    @classmethod
    def is_used_up(cls, whose: str, *, most: int) -> bool:
        """It takes no lock, so only `take_one` has the last word."""
        return cls.objects.filter(key=_key(whose), used__gte=most, until__gt=timezone.now()).exists()


def _key(whose: str) -> str:
    return salted_hmac("allowance", whose, algorithm="sha256").hexdigest()
