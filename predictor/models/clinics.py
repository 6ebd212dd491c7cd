from datetime import date, datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string, salted_hmac

from predictor.clinical.fields import Field, Unit
from predictor.clinical.terms import Guideline

from .base import Record

BODY_UNITS = {"metric": "Centimetres and kilograms", "pounds": "Feet and pounds", "stones": "Feet and stones"}
LAB_UNITS = {"conventional": "mg/dL, and HbA1c in %", "molar": "mmol/L, and HbA1c in mmol/mol"}
PREFERRED = {
    "pounds": ("ft_in", "in", "lb"),
    "stones": ("ft_in", "in", "st_lb"),
    "conventional": ("mg_dl",),
    "molar": ("mmol_l", "umol_l", "mmol_mol"),
}


def new_code() -> str:
    return get_random_string(10, "abcdefghjkmnpqrstuvwxyz23456789")  # nothing that reads as another character


class Clinic(Record):
    name = models.CharField("clinic name", max_length=100, unique=True)
    code = models.SlugField(unique=True, default=new_code, editable=False)
    time_zone = models.CharField(max_length=64)
    emergency_number = models.CharField(max_length=20)
    phone = models.CharField(max_length=30, blank=True)
    out_of_hours_number = models.CharField(max_length=30, blank=True, default="")
    opening_hours = models.JSONField(default=list, blank=True)  # [weekday from 0 for Monday, "08:30", "17:00"]
    duty_email = models.EmailField(blank=True, default="")
    mail_failed = models.BooleanField(default=False, editable=False)  # the last time that an alert was emailed
    # The clinic's own words, by language.
    consent_text = models.JSONField(default=dict, blank=True)
    privacy_text = models.JSONField(default=dict, blank=True)
    body_units = models.CharField("units for height and weight", max_length=12, choices=BODY_UNITS, default="metric")
    lab_units = models.CharField("units for blood results", max_length=12, choices=LAB_UNITS, default="conventional")
    guideline = models.CharField(
        "limits for prediabetes",
        max_length=3,
        choices={Guideline.ADA.value: "American Diabetes Association", Guideline.WHO.value: "WHO and UK"},
        default=Guideline.ADA.value,
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def form_path(self) -> str:
        return reverse("phone_form", args=[self.code])

    @property
    def limits(self) -> Guideline:
        return Guideline(self.guideline)

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.time_zone))

    def now(self) -> datetime:
        return self.local(timezone.now())

    def today(self) -> date:
        return self.now().date()

    @property
    def closed_now(self) -> bool:
        """Only where its hours say so. They know nothing of holidays, so no page says that it is open."""
        now = self.now()
        today = [(start, end) for day, start, end in self.opening_hours if day == now.weekday()]
        return bool(self.opening_hours) and not any(start <= f"{now:%H:%M}" < end for start, end in today)

    def usual_unit(self, field: Field) -> Unit:
        preferred = PREFERRED.get(self.body_units, ()) + PREFERRED.get(self.lab_units, ())
        return next((unit for unit in field.units if unit.on_forms and unit.suffix in preferred), field.units[0])


class User(Record, AbstractUser):
    is_administrator = models.BooleanField(default=False)
    signed_out_at = models.DateTimeField(null=True, editable=False)  # no session that began before it still holds
    clinics: models.ManyToManyField[Clinic, Membership] = models.ManyToManyField(
        Clinic, through="Membership", related_name="staff"
    )
    authenticator_set: models.Manager[Any]  # allauth's

    class Meta:
        ordering = ["username"]

    @cached_property
    def own_clinics(self) -> list[Clinic]:
        """Read once, which is once a request."""
        return list(self.clinics.all())

    @property
    def has_second_factor(self) -> bool:
        return any(factor.type == "totp" for factor in self.authenticator_set.all())

    def get_session_auth_hash(self) -> str:
        """Django ends a session when this changes: with the password, and here with `signed_out_at` too."""
        ended = self.signed_out_at.timestamp() if self.signed_out_at else ""
        return salted_hmac("diabetesapp session", f"{self.password} {ended}", algorithm="sha256").hexdigest()


class Membership(Record):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    clinic = models.ForeignKey(Clinic, models.CASCADE)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "clinic"], name="one_membership")]

    def __str__(self) -> str:
        return str(self.pk)
