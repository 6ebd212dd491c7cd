import uuid
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def fill_in(apps: Any, schema_editor: Any) -> None:
    apps.get_model("predictor", "Patient").objects.update(moved_at=None)
    for model in apps.get_model("predictor", "TrainedModel").objects.defer("file"):
        model.metadata["about"]["earlier"] = []
        model.save(update_fields=["metadata"])


class Migration(migrations.Migration):
    dependencies = [
        ("predictor", "0003_follow_up"),
    ]

    operations = [
        migrations.AddField(
            model_name="patient",
            name="chance_before",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="patient",
            name="finds",
            field=models.FloatField(default=1),
        ),
        migrations.AddField(
            model_name="patient",
            name="found",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="patient",
            name="found_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="patient",
            name="labelled_rows",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="patient",
            name="model_before",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="patient",
            name="stratum",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="patient",
            name="traits",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="trainedmodel",
            name="activated_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="curves",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="data",
            field=models.JSONField(default=["public"]),
            preserve_default=False,
        ),
        migrations.AlterField(model_name="trainingrun", name="data", field=models.JSONField(default=list)),
        migrations.AddField(
            model_name="trainingrun",
            name="depth",
            field=models.CharField(default="afresh", max_length=12),
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="expected_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="result",
            name="status",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("running", "Running"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("cancelled", "Cancelled"),
                ],
                default="queued",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="trainingrun",
            name="status",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("running", "Running"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("cancelled", "Cancelled"),
                ],
                default="queued",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("claim", models.UUIDField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("error", models.TextField(default="")),
                ("name", models.CharField(max_length=100)),
                ("content", models.BinaryField()),
                ("questionnaire", models.CharField(default="", max_length=20)),
                ("dates", models.CharField(default="", max_length=3)),
                ("rows", models.PositiveIntegerField(default=0)),
                ("cases", models.PositiveIntegerField(default=0)),
                ("notes", models.JSONField(default=list)),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="predictor.trainedmodel",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="trainingrun",
            name="upload",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="runs", to="predictor.upload"
            ),
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("claim", models.UUIDField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("error", models.TextField(default="")),
                ("verdict", models.CharField(default="", max_length=20)),
                ("report", models.JSONField(default=dict)),
                (
                    "against",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="predictor.trainedmodel"
                    ),
                ),
                (
                    "candidate",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comparisons",
                        to="predictor.trainedmodel",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
                "abstract": False,
                "indexes": [models.Index(fields=["status", "created_at"], name="comparison_status")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ("queued", "running"))),
                        fields=("candidate", "against"),
                        name="one_open_comparison",
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["status", "created_at"], name="upload_status"),
        ),
        migrations.RunPython(fill_in, migrations.RunPython.noop),
    ]
