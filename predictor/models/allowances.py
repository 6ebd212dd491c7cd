from django.db import models


class Allowance(models.Model):
    """How often one sender has done something lately. It is in the database so that every process counts together."""

    key = models.CharField(primary_key=True, max_length=64)  # a keyed hash, never an address
    used = models.PositiveIntegerField()
    until = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key
