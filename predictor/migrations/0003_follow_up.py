import datetime
import uuid
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def move_acknowledgements(apps: Any, schema_editor: Any) -> None:
    """From a count on the patient to a mark on each assessment. The audit rows say who acknowledged, and when."""
    now = django.utils.timezone.now()
    alerts = apps.get_model("predictor", "Assessment").objects.filter(alert_rank__gte=3, in_error_at=None)
    alerts.filter(number__lte=models.F("patient__acknowledged_through")).update(acknowledged_at=now)
    alerts.filter(acknowledged_at=None).update(remind_at=now)


class Migration(migrations.Migration):
    dependencies = [
        ("predictor", "0002_research_forms"),
    ]

    operations = [
        migrations.CreateModel(
            name="Duplicate",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("dismissed", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("in_error_at", models.DateTimeField(null=True)),
                ("kind", models.CharField(max_length=20)),
                ("on", models.DateField(null=True)),
                ("text", models.TextField(default="")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PersonalLink",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("expires_at", models.DateTimeField()),
                ("revoked", models.BooleanField(default=False)),
                ("wrong_tries", models.PositiveSmallIntegerField(default=0)),
                ("used", models.BooleanField(default=False)),
                (
                    "email",
                    models.CharField(
                        choices=[("queued", "Queued"), ("sent", "Sent"), ("refused", "Refused")],
                        default="",
                        max_length=10,
                    ),
                ),
                ("email_after", models.DateTimeField(null=True)),
                ("site", models.CharField(default="", max_length=200)),
            ],
        ),
        migrations.RemoveIndex(
            model_name="patient",
            name="worklist",
        ),
        migrations.RemoveField(
            model_name="patient",
            name="assessed_at",
        ),
        migrations.AddField(
            model_name="assessment",
            name="acknowledged_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="assessment",
            name="acknowledged_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="assessment",
            name="came_from",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="predictor.patient"
            ),
        ),
        migrations.AddField(
            model_name="assessment",
            name="remind_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="assessment",
            name="replaces",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="replaced_by",
                to="predictor.assessment",
            ),
        ),
        migrations.AddField(
            model_name="clinic",
            name="consent_text",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="clinic",
            name="duty_email",
            field=models.EmailField(blank=True, default="", max_length=254),
        ),
        migrations.AddField(
            model_name="clinic",
            name="mail_failed",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="clinic",
            name="opening_hours",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="clinic",
            name="out_of_hours_number",
            field=models.CharField(blank=True, default="", max_length=30),
        ),
        migrations.AddField(
            model_name="clinic",
            name="privacy_text",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="patient",
            name="age_band",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="patient",
            name="assignee",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="patient",
            name="band",
            field=models.CharField(default="", max_length=10),
        ),
        migrations.AddField(
            model_name="patient",
            name="days_to_test",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="patient",
            name="diagnosed_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="patient",
            name="email",
            field=models.EmailField(blank=True, default="", max_length=254),
        ),
        migrations.AddField(
            model_name="patient",
            name="ended",
            field=models.CharField(default="", max_length=10),
        ),
        migrations.AddField(
            model_name="patient",
            name="first_band",
            field=models.CharField(default="", max_length=10),
        ),
        migrations.AddField(
            model_name="patient",
            name="is_overdue",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="patient",
            name="language",
            field=models.CharField(default="en", max_length=10),
        ),
        migrations.AddField(
            model_name="patient",
            name="last_contact",
            field=models.CharField(default="", max_length=20),
        ),
        migrations.AddField(
            model_name="patient",
            name="month",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="patient",
            name="moved_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="patient",
            name="name_key",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="patient",
            name="needs_a_test",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="patient",
            name="opted_out",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="patient",
            name="place",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="patient",
            name="place_until",
            field=models.DateField(default=datetime.date(9999, 12, 31)),
        ),
        migrations.AddField(
            model_name="patient",
            name="priority",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="patient",
            name="rule_is_earlier",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="patient",
            name="sex",
            field=models.CharField(default="", max_length=10),
        ),
        migrations.AddField(
            model_name="patient",
            name="stage",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="patient",
            name="wait_until",
            field=models.DateField(default=datetime.date(9999, 12, 31)),
        ),
        migrations.AlterField(
            model_name="assessment",
            name="source",
            field=models.CharField(
                choices=[
                    ("phone", "Patient's form"),
                    ("staff", "Added by staff"),
                    ("api", "Sent through the API"),
                    ("research", "From a research form"),
                    ("link", "Patient's form, by personal link"),
                    ("diagnosis", "Diabetes diagnosed"),
                    ("review", "Both records judged together"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="patient",
            name="clinic",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="patients",
                to="predictor.clinic",
            ),
        ),
        migrations.AlterField(
            model_name="patient",
            name="merged_into",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="aliases",
                to="predictor.patient",
            ),
        ),
        migrations.AlterField(
            model_name="patient",
            name="step",
            field=models.CharField(default="closed", max_length=20),
        ),
        migrations.AddIndex(
            model_name="assessment",
            index=models.Index(
                condition=models.Q(("remind_at__isnull", False)), fields=["remind_at"], name="reminders"
            ),
        ),
        migrations.AddIndex(
            model_name="patient",
            index=models.Index(fields=["place_until", "clinic"], name="catching_up"),
        ),
        migrations.AddIndex(
            model_name="patient",
            index=models.Index(fields=["moved_at"], name="moved"),
        ),
        migrations.AddIndex(
            model_name="patient",
            index=models.Index(
                fields=[
                    "-place",
                    "id",
                    "clinic",
                    "ended",
                    "is_overdue",
                    "step",
                    "band",
                    "severity",
                    "assignee",
                    "moved_at",
                    "search_text",
                ],
                name="worklist",
            ),
        ),
        migrations.AddIndex(
            model_name="patient",
            index=models.Index(
                condition=models.Q(("alert_rank__gt", 0)), fields=["clinic", "alert_rank"], name="alerts"
            ),
        ),
        migrations.AddIndex(
            model_name="patient",
            index=models.Index(fields=["date_of_birth", "clinic"], name="same_birth_date"),
        ),
        migrations.AddIndex(
            model_name="patient",
            index=models.Index(fields=["name_key", "clinic"], name="same_name"),
        ),
        migrations.AddIndex(
            model_name="patient",
            index=models.Index(
                condition=models.Q(("merged_into__isnull", False)), fields=["merged_into"], name="aliases"
            ),
        ),
        migrations.AddField(
            model_name="duplicate",
            name="earlier",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="predictor.patient"
            ),
        ),
        migrations.AddField(
            model_name="duplicate",
            name="later",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="predictor.patient"
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="came_from",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="predictor.patient"
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="created_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="in_error_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="merged",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="predictor.patient"
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="patient",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="entries", to="predictor.patient"
            ),
        ),
        migrations.AddField(
            model_name="personallink",
            name="patient",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="personal_links", to="predictor.patient"
            ),
        ),
        migrations.AddConstraint(
            model_name="duplicate",
            constraint=models.UniqueConstraint(fields=("earlier", "later"), name="one_pair"),
        ),
        migrations.AddIndex(
            model_name="personallink",
            index=models.Index(condition=models.Q(("email", "queued")), fields=["email_after"], name="links_to_email"),
        ),
        migrations.RunPython(move_acknowledgements),
        migrations.RemoveField(
            model_name="patient",
            name="acknowledged_through",
        ),
    ]
