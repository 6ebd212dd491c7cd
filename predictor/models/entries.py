from typing import Self

from django.db import models

from predictor.clinical.follow_up import Contact

from .assessments import Happening
from .patients import Patient

NOTE, DETAILS, MERGE, OPT_OUT = "note", "details", "merge", "opt_out"


class EntryQuerySet(models.QuerySet["Entry"]):
    def in_brief(self) -> Self:
        """Oldest first."""
        return self.defer("text").order_by("created_at")


class Entry(Happening):
    """A line of the timeline that is not an assessment. Its kind is a `Contact`, or one of the four above."""

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="entries")
    kind = models.CharField(max_length=20)
    on = models.DateField(null=True)  # of a booked test, or of the next call
    text = models.TextField(default="")
    merged = models.ForeignKey(Patient, models.PROTECT, null=True, related_name="+")

    objects = EntryQuerySet.as_manager()

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def contact(self) -> Contact | None:
        return Contact(self.kind) if self.kind in list(Contact) else None

    @property
    def can_be_undone(self) -> bool:
        return not self.in_error_at and (self.kind == NOTE or self.contact is not None)
